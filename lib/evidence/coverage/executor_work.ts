// Records what changed while an executor ran. The ledger keeps it, so that every clone knows that work for the plan's own.
import { editsIfKept } from "../../git/edits.ts";
import { storeOptions } from "../../git/store.ts";
import { findUpstreamCommit, withoutOldContent } from "../../git/upstream.ts";
import type { Dispatch, Entry, ExecutorEdit, ExecutorWork, Trees } from "../../ledger/events.ts";
import { baseBranch, type History } from "../../ledger/history.ts";
import { type Plan, planForStep } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { checkoutsOf, codeFilter } from "../checkouts/checkouts.ts";
import { readEditLog } from "../checkouts/edit_log.ts";
import { snapshotAll } from "../checkouts/snapshots.ts";

/** The ledger keeps this many files of each repo that is not the step's. */
const KEPT_ELSEWHERE = 200;

/** The repos in which agents on other steps have been at work since a run began. */
function listReposWorkedBeside(
  { entries, running, dispatches }: History,
  dispatch: Entry & Dispatch,
): string[] {
  const endedSince = entries.slice(entries.indexOf(dispatch)).flatMap((entry) =>
    "run" in entry ? entry.run : []
  );
  const beside = dispatches.filter((each) =>
    running.includes(each) || endedSince.includes(each.run)
  );
  return beside.flatMap((each) => each === dispatch ? [] : each.repos ?? []);
}

/** Snapshots the repos as a run leaves them. `worktrees` are those that it worked in, and `written` the files that its shell wrote. */
export async function recordExecutorWork(
  workspace: Workspace,
  whole: Plan,
  run: { id: string; note: string; repos: string[]; worktrees: string[]; written: string[] },
  needed: string[],
): Promise<ExecutorWork & { trees: Trees }> {
  const plan = planForStep(whole, run.note);
  const { history } = plan;
  const checkouts = checkoutsOf(workspace, plan, run.worktrees);
  const trees = await snapshotAll(workspace, checkouts, needed);
  const dispatch = history.dispatches.findLast((each) => each.run === run.id);
  if (!dispatch) return { trees };
  const beside = listReposWorkedBeside(history, dispatch);
  // Only in the person's checkout can an edit be someone else's.
  const traced = history.worktrees
    ? undefined
    : new Set([...Object.keys(readEditLog(workspace, dispatch.session)), ...run.written]);
  const changed: Record<string, ExecutorEdit[]> = {};
  for (const checkout of checkouts) {
    const { key, repo } = checkout;
    const start = dispatch.trees?.[key];
    const now = trees[key];
    const isOwn = run.repos.includes(repo);
    if (!start || !now || start.tree === now.tree || (!isOwn && beside.includes(repo))) continue;
    const options = await storeOptions(workspace, checkout.workTree);
    const isCode = codeFilter(workspace, checkout);
    let edits = (await editsIfKept(start.tree, now.tree, options)).filter(({ path }) =>
      isCode(path)
    );
    if (now.head && start.head !== now.head) {
      // What the remote's base held before the run began was only pulled.
      const tip = await findUpstreamCommit(now.head, baseBranch(history, repo), options);
      edits = await withoutOldContent(edits, { tree: now.tree, tip, at: dispatch.at }, options);
    }
    if (!edits.length) continue;
    changed[key] = (isOwn ? edits : edits.slice(0, KEPT_ELSEWHERE)).map((edit) =>
      !traced || traced.has(`${checkout.workTree.root}/${edit.path}`)
        ? edit
        : { ...edit, untraced: true }
    );
  }
  return { trees, changed };
}
