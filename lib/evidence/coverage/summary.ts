// What a finished plan's reviews did not see, and what has changed since it was closed.
import { listFiles, someOf } from "../../base/text.ts";
import { editsBetween } from "../../git/edits.ts";
import { commitAt } from "../../git/log.ts";
import type { Trees } from "../../ledger/events.ts";
import { approvedFiles, hasSession } from "../../ledger/history.ts";
import { hasWorktree, type Plan, planRepos } from "../../plans/state/plan.ts";
import { loadPlan } from "../../plans/store/load.ts";
import { isOwnPlan } from "../../plans/store/ownership.ts";
import { CONFIG_FILE, type Workspace } from "../../workspace/workspace.ts";
import { type Checkout, checkoutsIn, checkoutsOf } from "../checkouts/checkouts.ts";
import { planCheckouts, snapshotAll, snapshotCheckouts } from "../checkouts/snapshots.ts";
import { outputNames } from "../checks/evidence.ts";
import { describeUnshown } from "../packets/notes.ts";
import { describeTrunkCommits } from "../safety/trunk_commits.ts";
import { listRecentHistories } from "./approvals.ts";
import {
  changedNames,
  compare,
  compareWithOtherPlans,
  type Comparison,
  namesWithStatus,
} from "./compare.ts";
import { LETS_A_PLAN_CLOSE, NEEDS_NO_REVIEW } from "./coverage.ts";
import { comparePlan, describePending } from "./pending.ts";
import { compareCommits } from "./pushes.ts";

/** What changed since the base in the repos that are not the plan's, and that no other plan answers for. */
async function findChangesElsewhere(workspace: Workspace, plan: Plan): Promise<string[]> {
  const { start } = plan.history;
  const checkouts = checkoutsOf(workspace, plan).filter(({ key, repo }) =>
    start[key] && !planRepos(plan).includes(repo)
  );
  const now = await snapshotAll(workspace, checkouts, []);
  const comparisons = checkouts.filter(({ key }) => now[key]).map((checkout) =>
    compareWithOtherPlans(workspace, checkout, {
      start: start[checkout.key],
      now: now[checkout.key],
      own: plan.id,
    })
  );
  return changedNames(await Promise.all(comparisons));
}

/** The files that were committed since the base with content that is neither approved nor in the work tree. */
async function findCommittedOtherwise(
  workspace: Workspace,
  plan: Plan,
  checkouts: Checkout[],
  now: Trees,
): Promise<string[]> {
  const found = checkouts.map(async (checkout) => {
    const { head, tree } = now[checkout.key];
    const start = plan.history.start[checkout.key]?.head;
    if (!head || !start || head === start) return [];
    const { edits, options } = await compareCommits(workspace, plan, checkout, head);
    const dirty = new Set((await editsBetween(head, tree, options)).map(({ path }) => path));
    return changedNames([{ checkout, edits: edits.filter(({ path }) => dirty.has(path)) }]);
  });
  return (await Promise.all(found)).flat();
}

/** A sentence for each kind. `comparisons` and `trees` are of the plan's checkouts as they are now. */
export async function describeUnreviewed(
  workspace: Workspace,
  plan: Plan,
  comparisons: Comparison[],
  trees: Trees,
): Promise<string[]> {
  const checkouts = comparisons.map(({ checkout }) => checkout);
  return [
    ...listFiles(
      "Changed outside the plan's repos, and unreviewed",
      await findChangesElsewhere(workspace, plan),
    ),
    ...listFiles("Left to another open plan's review", namesWithStatus(comparisons, "other-plan")),
    ...listFiles("Approved, and since removed", namesWithStatus(comparisons, "superseded")),
    ...await describeUnshown(workspace, plan, checkouts, trees, planRepos(plan)),
    ...listFiles(
      "Committed with other content than was reviewed",
      await findCommittedOtherwise(workspace, plan, checkouts, trees),
    ),
    ...(await Promise.all(
      checkouts.map(({ repo, workTree }) => describeTrunkCommits(workspace, plan, repo, workTree)),
    )).flat(),
    ...listFiles("A check's output, which no review saw", await outputNames(workspace, checkouts)),
    ...listFiles(`New repos, which later plans need in "repos" of ${CONFIG_FILE}`, plan.newRepos),
  ];
}

/** A closed plan's code. That of a plan which had worktrees of its own is on its branch. */
async function snapshotClosedPlan(
  workspace: Workspace,
  plan: Plan,
): Promise<{ checkouts: Checkout[]; now: Trees }> {
  const { worktrees } = plan.history;
  const checkouts = planCheckouts(
    workspace,
    plan,
    planRepos(plan).filter((repo) => !hasWorktree(plan, repo)),
  );
  const now = await snapshotCheckouts(workspace, checkouts);
  for (const [repo, { branch }] of Object.entries(worktrees?.repos ?? {})) {
    const [checkout] = checkoutsIn(workspace, undefined, [repo]);
    const head = checkout &&
      await commitAt(`refs/heads/${branch}`, { cwd: checkout.path, env: workspace.env });
    if (!head) continue;
    checkouts.push(checkout);
    now[repo] = { tree: head, head };
  }
  return { checkouts, now };
}

/** Says how a closed plan's code differs from what was last approved or closed, if it does. */
export async function describeChangesSinceClosing(
  workspace: Workspace,
  plan: Plan,
): Promise<string | undefined> {
  const { start, settled, entries } = plan.history;
  const then = { ...start, ...settled };
  const { checkouts, now } = await snapshotClosedPlan(workspace, plan);
  const { at, v } = entries[entries.length - 1];
  const comparisons = await Promise.all(
    checkouts.filter(({ key }) => then[key]).map((checkout) =>
      compare(workspace, checkout, {
        start: { ...then[checkout.key], at, v },
        now: now[checkout.key],
        accepts: NEEDS_NO_REVIEW,
      })
    ),
  );
  if (!comparisons.some(({ files }) => files.length)) return;
  const files = someOf(changedNames(comparisons), 8) || "by pulled commits";
  return `That is of the code as it was closed, which has changed since: ${files}.`;
}

/** The unreviewed changes behind a closed plan that this session worked on, or whose work is not merged yet. */
export async function findChangesBehind(
  workspace: Workspace,
): Promise<{ plan: Plan; text: string } | undefined> {
  const closed = (await listRecentHistories(workspace)).filter(({ open, history }) =>
    !open && history.ending === "closed" && !history.worktrees
  );
  const seen = new Set<string>();
  for (const { id, history } of closed) {
    if (!await isOwnPlan(workspace, history)) continue;
    const plan = await loadPlan(workspace, id);
    // Only the latest plan in a repo answers for it.
    const repos = planRepos(plan).filter((repo) => !seen.has(repo));
    for (const repo of repos) seen.add(repo);
    const now = await snapshotCheckouts(workspace, checkoutsIn(workspace, plan, repos));
    const isSessions = hasSession(history, workspace.env.session);
    const comparisons = await comparePlan(workspace, plan, now, {
      repos,
      accepts: LETS_A_PLAN_CLOSE,
    });
    const approved = new Set(approvedFiles(history).map(({ repo, path }) => `${repo}:${path}`));
    const isUnmerged = ({ checkout, files }: Comparison): boolean =>
      files.some(({ path, pulled }) => !pulled && approved.has(`${checkout.repo}:${path}`));
    // Going back to the trunk supersedes the plan's files, and writes nothing that needs a review.
    const behind = comparisons.filter((each) => isSessions || isUnmerged(each))
      .map((each) => ({
        ...each,
        edits: each.edits.filter(({ status }) => status === "unreviewed"),
      }));
    const text = describePending(behind);
    if (text) return { plan, text };
  }
}
