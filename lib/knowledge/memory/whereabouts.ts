// Tells an agent where memory is. A session's brief does not reach the agents that it starts.
import { readText, statOf } from "../../base/read.ts";
import { sessionFolder } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { memoryFolder, usesVault } from "../records/layout.ts";
import { vaultIndexPath } from "../records/vault_files.ts";

/** The file that remembers where a session's note is. */
export function sessionPathFile(workspace: Workspace, id: string): string {
  return `${sessionFolder(workspace, id)}/note`;
}

/** The note's path from the vault, if it was written from this workspace. It costs one read. */
export function knownSessionNote(workspace: Workspace, id: string): string | undefined {
  const path = readText(sessionPathFile(workspace, id));
  return path && statOf(`${workspace.vault}/${path}`) ? path : undefined;
}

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
