// Records what an executor's shell commands do: its check, and its writes in other repos.
import { isWithin, realTarget } from "../base/paths.ts";
import { checkFolder } from "../evidence/check_command.ts";
import {
  findOutsideWrites,
  outsideWritesText,
  remainingOutsideWrites,
} from "../evidence/outside_writes.ts";
import { sitesIn, sitesOf, snapshotSites } from "../evidence/sites.ts";
import { readLedger } from "../plans/ledger.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { changePlan } from "./change_plan.ts";
import type { ExecutorRun } from "./run.ts";

/** Records a shell command's result, if the command is the step's check. */
export async function recordCheck(
  workspace: Workspace,
  run: ExecutorRun,
  { command, cwd, failed }: { command: string; cwd: string; failed: boolean },
): Promise<void> {
  const named = run.check && checkFolder(run.check, command, cwd);
  if (!named) return;
  const sites = sitesIn(workspace, await readLedger(workspace, run.plan), run.repos, run.worktrees);
  const own = [...sites, ...workspace.repos.filter(({ name }) => run.repos.includes(name))];
  const folder = realTarget(named);
  // The same words in another repo run that repo's tests.
  if (folder !== workspace.root && !own.some(({ path }) => isWithin(path, folder))) return;
  const trees = failed ? {} : await snapshotSites(workspace, sites);
  // The latest run comes last.
  delete run.checked[folder];
  run.checked[folder] = { result: failed ? "failed" : "passed", trees };
}

/** Records what has changed in other repos from the time `since`. Says what is yet to be undone. */
export async function recordOutsideWrites(
  workspace: Workspace,
  run: ExecutorRun,
  since: number,
): Promise<string | undefined> {
  const ledger = await readLedger(workspace, run.plan);
  const sites = sitesOf(workspace, ledger).filter(({ repo }) => !run.repos.includes(repo));
  const watched = { id: run.plan, ledger };
  const { writes, trees } = await findOutsideWrites(workspace, watched, sites, run.seen, since);
  run.seen = { ...run.seen, ...trees };
  if (!writes.length) return;
  const events = writes.map((write) => ({ ...write, note: run.note }));
  const { plan } = await changePlan(workspace, run.plan, () => ({ events }));
  const files = await remainingOutsideWrites(workspace, plan, run.repos);
  if (!files.length) return;
  return `${outsideWritesText(files)} The step cannot be approved while that remains. ` +
    "Undo it only if your command did it. Otherwise leave it and say so in your report.";
}
