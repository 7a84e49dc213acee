// An executor's shell commands that failed and never later passed, so that a step with no check
// cannot hide failing tests.
import { isBoolean, isString, listOf, objectWith, optional } from "../../base/json.ts";
import { changeJson, recordReader } from "../../base/json_state.ts";
import { isFolder } from "../../base/read.ts";
import { findSecrets } from "../../base/secrets.ts";
import { clip } from "../../base/text.ts";
import { safeName } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { checksFolder } from "../checkouts/outputs.ts";
import { locate } from "./command.ts";

const KEPT = 50;

export interface FailedCommand {
  command: string;
  /** Absent when the person's permissions denied it. The client does not say where that was. */
  folder?: string;
  /** Whether the client treated the exit code as normal, as when `grep` finds nothing. */
  mild: boolean;
}

const readCommands = recordReader(
  listOf(
    objectWith<FailedCommand>({ command: isString, folder: optional(isString), mild: isBoolean }),
  ),
);

/** The file is named after the step's first run, whose id survives a rename of the step or plan. */
function fileOf(workspace: Workspace, firstRun: string): string {
  return `${checksFolder(workspace)}/failed/${safeName(firstRun)}.json`;
}

/** The step's failed commands, oldest first. */
export function failedCommands(workspace: Workspace, firstRun: string): FailedCommand[] {
  return readCommands(fileOf(workspace, firstRun)).commands ?? [];
}

export async function recordCommand(
  workspace: Workspace,
  firstRun: string,
  { line, cwd, failed, mild }: { line: string; cwd?: string; failed: boolean; mild: boolean },
): Promise<void> {
  if (!failed && !failedCommands(workspace, firstRun).length) return;
  const located = locate(line, cwd ?? "/");
  const command = clip(findSecrets(located.rest).text, 2000);
  // If the shell kept the line's `cd`, then `cwd` is already the right folder.
  const folder = cwd && (isFolder(located.folder) ? located.folder : cwd);
  await changeJson(fileOf(workspace, firstRun), readCommands, (kept) => {
    const others = (kept.commands ?? []).filter((each) =>
      each.command !== command || (each.folder ?? folder) !== folder
    );
    kept.commands = [...others, ...failed ? [{ command, folder, mild }] : []].slice(-KEPT);
  });
}
