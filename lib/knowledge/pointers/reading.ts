import { basename } from "@std/path/posix/basename";
import { claudeHome } from "../../base/environment.ts";
import { below, realTarget } from "../../base/paths.ts";
import { isClientNote } from "../../claude/settings.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { resolvePointer } from "./resolve.ts";

function isNativeMemory({ root, env }: Workspace, path: string): boolean {
  const home = claudeHome(env);
  const inHome = below(home, path) ?? below(realTarget(home), realTarget(path)) ?? "";
  return /^(projects\/[^/]+\/memory|agent-memory)\//.test(inHome) || isClientNote(root!, env, path);
}

/** What an agent should know after reading a file, if it is a native memory that is a pointer. */
export function pointerAdvice(workspace: Workspace, path: string): string | undefined {
  if (basename(path) === "MEMORY.md" || !isNativeMemory(workspace, path)) return;
  const resolution = resolvePointer(path, workspace.env);
  if (resolution.state === "full-text") return;
  if (resolution.state === "resolved") {
    return `that memory is a pointer. Its text is in ${resolution.path}`;
  }
  return `that memory is a pointer in the state "${resolution.state}". ${resolution.reason} ` +
    "Tell the user, and do not guess at its note or its text.";
}
