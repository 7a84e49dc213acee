// Records what an executor's shell commands write in other repos.
import {
  findOutsideWrites,
  outsideWritesText,
  remainingOutsideWrites,
} from "../evidence/outside_writes.ts";
import { sitesOf } from "../evidence/sites.ts";
import { readLedger } from "../plans/ledger.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { changePlan } from "./change_plan.ts";
import type { ExecutorRun } from "./run.ts";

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
