// An executor's shell commands that failed and never later passed, so that a step with no check
// cannot hide failing tests.
import { changeJson, readCache } from "../base/json_state.ts";
import { findSecrets } from "../base/secrets.ts";
import { clip } from "../base/text.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { locate } from "./check_command.ts";
import { checksFolder } from "./outputs.ts";

const KEPT = 50;

export interface FailedCommand {
  command: string;
  folder: string;
  /** Whether the client took its exit code for an answer, as when `grep` finds nothing. */
  mild: boolean;
}

function fileOf(workspace: Workspace, plan: string): string {
  return `${checksFolder(workspace)}/failed/${plan}.json`;
}

/** The latest comes last. */
export function failedCommands(workspace: Workspace, plan: string, step: string): FailedCommand[] {
  return readCache<FailedCommand[]>(fileOf(workspace, plan))[step] ?? [];
}

export async function recordCommand(
  workspace: Workspace,
  { plan, note }: { plan: string; note: string },
  { line, cwd, failed, mild }: { line: string; cwd: string; failed: boolean; mild: boolean },
): Promise<void> {
  if (!failed && !failedCommands(workspace, plan, note).length) return;
  const { folder, rest } = locate(line, cwd);
  const command = clip(findSecrets(rest).text, 2000);
  await changeJson(fileOf(workspace, plan), readCache<FailedCommand[]>, (steps) => {
    const others = (steps[note] ?? []).filter((each) =>
      each.command !== command || each.folder !== folder
    );
    steps[note] = [...others, ...failed ? [{ command, folder, mild }] : []].slice(-KEPT);
  });
}
