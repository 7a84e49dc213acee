// An executor's shell commands that failed and never later passed, so that a step with no check
// cannot hide failing tests.
import { changeJson, readCache } from "../../base/json_state.ts";
import { findSecrets } from "../../base/secrets.ts";
import { clip } from "../../base/text.ts";
import { safeName } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { locate } from "./command.ts";
import { checksFolder } from "../checkouts/outputs.ts";

const KEPT = 50;

export interface FailedCommand {
  command: string;
  /** Absent when the person's permissions denied it. The client does not say where that was. */
  folder?: string;
  /** Whether the client took its exit code for an answer, as when `grep` finds nothing. */
  mild: boolean;
}

/** A step is known by its first run, which outlasts a rename of the step or the plan. */
function fileOf(workspace: Workspace, firstRun: string): string {
  return `${checksFolder(workspace)}/failed/${safeName(firstRun)}.json`;
}

/** The latest comes last. */
export function failedCommands(workspace: Workspace, firstRun: string): FailedCommand[] {
  return readCache<FailedCommand[]>(fileOf(workspace, firstRun)).commands ?? [];
}

export async function recordCommand(
  workspace: Workspace,
  firstRun: string,
  { line, cwd, failed, mild }: { line: string; cwd?: string; failed: boolean; mild: boolean },
): Promise<void> {
  if (!failed && !failedCommands(workspace, firstRun).length) return;
  const located = locate(line, cwd ?? "/");
  const [command, folder] = [clip(findSecrets(located.rest).text, 2000), cwd && located.folder];
  await changeJson(fileOf(workspace, firstRun), readCache<FailedCommand[]>, (kept) => {
    const others = (kept.commands ?? []).filter((each) =>
      each.command !== command || (each.folder ?? folder) !== folder
    );
    kept.commands = [...others, ...failed ? [{ command, folder, mild }] : []].slice(-KEPT);
  });
}
