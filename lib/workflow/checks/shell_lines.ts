// A shell line that is exactly a check, alone or after `cd DIR &&`, counts as a run of it,
// unless it has a pipe.
import { formatJson, isObject, isString, objectWith } from "../../base/json.ts";
import { readState } from "../../base/json_state.ts";
import { isWithin, realTarget } from "../../base/paths.ts";
import { isFolder } from "../../base/read.ts";
import { remove, writeFile } from "../../base/write.ts";
import { hasPipe, locate, splitCd } from "../../evidence/checks/command.ts";
import { codeAt, type Occasion, recordRun } from "../../evidence/checks/results.ts";
import { type CheckTask, listCheckTargets, tasksOf } from "../../evidence/checks/targets.ts";
import { beginWatch, endWatch } from "../../evidence/checks/watch.ts";
import { topOf } from "../../plans/store/worktree_paths.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type CheckRequest, checksUnderWay, worktreesInUse } from "./request.ts";

interface PendingLine {
  occasion: Occasion;
  task: CheckTask;
  watch: string;
}

const isPendingLine = objectWith<PendingLine>({
  occasion: isObject,
  task: isObject,
  watch: isString,
});

/** Returns the check that the shell line runs, if it runs one. */
function taskOf(
  workspace: Workspace,
  { plan, checks }: CheckRequest,
  line: string,
): CheckTask | undefined {
  const { folder: named, rest } = locate(line, workspace.env.cwd);
  const folder = realTarget(named);
  // The client's shell would pass a pipeline whose first command fails.
  if (!isFolder(folder) || hasPipe(rest)) return;
  for (const check of checks.filter(({ command }) => splitCd(command).rest === rest)) {
    const worktrees = worktreesInUse(workspace, plan.id);
    const targets = listCheckTargets(workspace, plan, check.repos, worktrees);
    const task = tasksOf(workspace, plan, check, targets, folder)
      .find((each) => realTarget(locate(each.script, each.folder).folder) === folder);
    if (task) return task;
    // A step's check may be written for the workspace's top, as `make -C api test` is.
    if (check.own && check.command === rest && folder === topOf(workspace, plan)) {
      const configured = targets.filter(({ repo, checkout }) => !checkout || checkout.key === repo);
      return { command: rest, script: rest, folder, places: configured };
    }
  }
}

/** Before a shell line runs: if it is a check of `plan`, keeps in `file` what `endLine` needs. */
export async function beginLine(
  workspace: Workspace,
  plan: string | undefined,
  line: string,
  file: string,
): Promise<void> {
  const matches = (await checksUnderWay(workspace, plan)).flatMap((request) => {
    const task = taskOf(workspace, request, line);
    return task ? { request, task } : [];
  });
  if (matches.length !== 1) return;
  const [{ request, task }] = matches;
  const watch = await beginWatch(workspace, task.places);
  const occasion = { plan: request.plan.id, step: request.step?.key, line };
  writeFile(file, formatJson({ occasion, task, watch } satisfies PendingLine));
}

/** Records the line's result. `passed` is absent if the command moved to the background. */
export async function endLine(workspace: Workspace, file: string, passed?: boolean): Promise<void> {
  const pending = readState(file, isPendingLine);
  remove(file);
  if (!pending) return;
  const { occasion, task, watch } = pending;
  const others = await endWatch(workspace, watch);
  if (passed === undefined) return;
  const edited = others.some((path) => task.places.some((each) => isWithin(each.path, path)));
  const codes = edited ? [] : [await codeAt(workspace, task.places)];
  await recordRun(workspace, occasion, task, passed, codes);
}
