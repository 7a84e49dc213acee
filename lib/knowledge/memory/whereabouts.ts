// Tells an agent where memory is. A session's brief does not reach the agents that it starts.
import { statOf } from "../../base/read.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { memoryFolder, usesVault } from "../records/layout.ts";
import { vaultIndexPath } from "../records/vault_files.ts";
import { knownSessionNote } from "./session_note.ts";

export function whereMemoryIs(workspace: Workspace, { hasShell = true } = {}): string {
  const { vault, env, config } = workspace;
  if (config.memory.storage === "disabled") return "";
  const index = usesVault(workspace) ? `${vault}/${vaultIndexPath(vault)}` : undefined;
  const note = env.session && knownSessionNote(workspace, env.session);
  return [
    hasShell
      ? 'vaultgate memory: search it with `vaultgate memory:search "QUESTION"`.'
      : `vaultgate memory: its notes are in ${memoryFolder(workspace)}. Search them with Grep.`,
    ...index && statOf(index) ? [`Index: ${index}`] : [],
    ...note ? [`Session note: ${vault}/${note}`] : [],
  ].join("\n");
}
