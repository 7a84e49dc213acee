// Looks at the person's checkout when a run has ended, for lost work and for a change of branch.
import { unlessFailed, warnOnFailure } from "../../base/errors.ts";
import { readBytes } from "../../base/read.ts";
import {
  type Checkout,
  checkoutsOf,
  listEditedFiles,
  sessionsOf,
} from "../../evidence/checkouts/checkouts.ts";
import { snapshotCheckout } from "../../evidence/checkouts/snapshots.ts";
import { findForeignSwitches } from "../../evidence/safety/branch_rule.ts";
import type { LossQuestion } from "../../evidence/safety/lost_work.ts";
import { blobOf, isAbsent } from "../../git/edits.ts";
import { approvedFiles, listExecutorEdits } from "../../ledger/history.ts";
import { MASTER } from "../../plans/notes/files.ts";
import { type Plan, planRepos } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { changePlan } from "../recording/change_plan.ts";
import type { OpenRun } from "./run.ts";

/** Chooses what to look for in a file that the plan's earlier executors may have edited. */
function createWorkFinder(
  workspace: Workspace,
  plan: Plan,
  run: OpenRun,
  checkout: Checkout,
): LossQuestion["findWorkIn"] {
  const earlier = plan.history.ends.filter((end) => end.run !== run.id);
  const edits = Map.groupBy(listExecutorEdits(earlier, checkout.key), ({ path }) => path);
  const written = new Set(listEditedFiles(workspace, sessionsOf(workspace, plan), checkout));
  const approved = new Set(
    approvedFiles(plan.history).map(({ path, after }) => `${after} ${path}`),
  );
  return ({ path, entry, staged }, isGone) => {
    // Going back through the executors' edits leads to the version that somebody else left.
    const original = (edits.get(path) ?? []).reduceRight(
      (content, { before, after }) => after === content ? before : content,
      entry,
    );
    if (staged) return original === entry ? entry : undefined;
    if (!isGone) return original;
    // A file that changed during a run may be the person's all the same, unless an edit tool wrote it.
    return !written.has(path) || approved.has(`${entry} ${path}`) ? entry : original;
  };
}

/** Whether each file's bytes on disk have its blob id. That is told without starting git. */
async function areOnDisk(root: string, files: Record<string, string>): Promise<boolean> {
  for (const [path, entry] of Object.entries(files).filter(([, entry]) => !isAbsent(entry))) {
    const bytes = unlessFailed(() => readBytes(`${root}/${path}`));
    if (!bytes) return false;
    const blob = await new Blob([`blob ${bytes.length}\0`, bytes.slice()]).bytes();
    const id = new Uint8Array(await crypto.subtle.digest("SHA-1", blob)).toHex();
    if (id !== blobOf(entry)) return false;
  }
  return true;
}

async function rescueAfterRun(workspace: Workspace, plan: Plan, run: OpenRun): Promise<void> {
  const { dispatches, ends } = plan.history;
  const started = dispatches.findLast((each) => each.run === run.id)?.trees ?? {};
  const end = ends.findLast((each) => each.run === run.id);
  // A review's own snapshots are those from its start.
  const ended = end?.kind === "review" ? undefined : end?.trees;
  const checkouts = checkoutsOf(workspace, plan).filter(({ key }) => started[key]);
  await Promise.all(checkouts.map(async (checkout) => {
    const before = { ...started[checkout.key], staged: run.staged?.[checkout.key] ?? {} };
    // A reviewer seldom touches the uncommitted files, which its dispatch lists.
    const files = Object.keys(before.staged).length ? undefined : before.dirty;
    if (files && await areOnDisk(checkout.workTree.root, files)) return;
    const { rescueLostWork } = await import("../../evidence/safety/lost_work.ts");
    await rescueLostWork(workspace, checkout, {
      cause:
        `While the ${run.role} ran on ${run.note}, uncommitted work was removed or overwritten`,
      since: run.at,
      before,
      after: ended?.[checkout.key] ?? await snapshotCheckout(workspace, checkout),
      findWorkIn: createWorkFinder(workspace, plan, run, checkout),
    });
  }));
}

/** The run has ended whatever this finds, so a failure is only a warning. */
export async function inspectCheckoutAfter(
  workspace: Workspace,
  plan: Plan,
  run: OpenRun,
): Promise<void> {
  if (plan.damage || run.note === MASTER || plan.history.worktrees) return;
  const lead = "Cannot tell whether uncommitted work was lost.";
  await warnOnFailure(workspace.env, lead, () => rescueAfterRun(workspace, plan, run));
  const repos = run.repos.length ? run.repos : planRepos(plan);
  const events = await findForeignSwitches(workspace, plan, repos, run.branchCommands ?? []);
  if (events.length) await changePlan(workspace, plan.id, () => ({ events }));
}
