// Whether a plan may be shipped. Every repo is judged before any is changed.
import { isExpected, Refusal } from "../base/errors.ts";
import { isWithin } from "../base/paths.ts";
import { inOrder, oneLine, someOf } from "../base/text.ts";
import {
  type Checkout,
  checkoutsOf,
  codeFilter,
  fileName,
} from "../evidence/checkouts/checkouts.ts";
import { shippedSince } from "../evidence/checkouts/destination.ts";
import { listApprovals, type PlanHistory } from "../evidence/coverage/approvals.ts";
import type { FileApproval } from "../evidence/coverage/coverage.ts";
import { comparePlan } from "../evidence/coverage/pending.ts";
import { type CommitRange, verifyRange, workTreeFilter } from "../evidence/coverage/verify.ts";
import { describeBranchChanges } from "../evidence/safety/branch_rule.ts";
import { editsBetween, entriesOf, hasEntry, parseRawDiff, treeWith } from "../git/edits.ts";
import { commitAt } from "../git/log.ts";
import { tryGit } from "../git/run.ts";
import type { Trees } from "../ledger/events.ts";
import { commandFor, listPending, nextAction } from "../plans/state/advice.ts";
import { type Plan, planRepos } from "../plans/state/plan.ts";
import type { PlanState } from "../plans/state/state.ts";
import { adoptionAdvice } from "../plans/state/unverified.ts";
import type { Workspace } from "../workspace/workspace.ts";
import {
  findFinishedBranches,
  findPlanBranches,
  listFilesOnDisk,
  type PlanBranch,
} from "./branches.ts";
import { branchInTheWay, commitsOf } from "./commits.ts";
import { lacksNotes } from "./notes.ts";

export interface ReadyBranch extends PlanBranch {
  /** The changed files that the pull request will show, and those that no reviewer read. */
  files: string[];
  unread: string[];
  /** Changes that are not the plan's, and stay uncommitted. */
  leftOut: string[];
}

/** Tells the reader to get a final review and ship again. */
function reviewAgain(plan: Plan): string {
  const { worktrees, pullRequests } = plan.history;
  if (!worktrees) {
    const check = commandFor(plan, "check");
    return `Run \`${check}\`, dispatch the reviewer on "${plan.master.path}" for a final review, and ship again.`;
  }
  const run = commandFor(plan, pullRequests.size ? "plan:fix" : "plan:run");
  return pullRequests.size
    ? `The user can run \`${run}\`, which gets a review and pushes.`
    : `The user can run \`${run} --ship\`, which gets a final review and ships.`;
}

/** A refusal that another final review would lift. */
class UnreviewedChanges extends Refusal {
  constructor(plan: Plan, cause: string, readonly files: string[]) {
    super(`Cannot ship ${plan.id}: ${cause}: ${oneLine(someOf(files, 8))}. ${reviewAgain(plan)}`);
  }
}

export function refuseUnlessApproved(state: PlanState): void {
  const { plan, phase } = state;
  const refusal = (cause: string): Refusal => new Refusal(`Cannot ship ${plan.id}: ${cause}`);
  if (phase === "abandoned") throw refusal("it was abandoned.");
  if (!state.met) {
    const pending = listPending(state).join("; ") || "a running agent's report";
    throw refusal(`it still owes ${pending}. ${adoptionAdvice(plan) ?? nextAction(state)}`);
  }
  if (!state.final.approved) {
    throw refusal(`it has no approving final review. ${reviewAgain(plan)}`);
  }
}

/** Every repo that has a folder in the checkout. A monorepo has several. */
function checkoutsAround({ workspace, plan, workTree: { root } }: PlanBranch): Checkout[] {
  const isHost = plan.history.worktrees && !isWithin(workspace.worktrees, root);
  const all = [...checkoutsOf(workspace, plan), ...isHost ? checkoutsOf(workspace) : []];
  return all.filter(({ workTree }) => workTree.root === root);
}

/** Refuses unless all that `to` would change on the base is approved. It gives that range and its files. */
export async function requireCoverage(
  work: PlanBranch,
  to: string,
  cause: string,
): Promise<CommitRange & { covered: string[]; unread: string[] }> {
  const { workspace, plan, workTree, options } = work;
  const tip = await commitAt(to, options) ?? work.now.head;
  const from = await shippedSince(workspace, plan, work, work.repos[0], tip, options);
  const checkouts = checkoutsAround(work);
  const range = { workTree, repos: checkouts.map(({ repo }) => repo), from, to, options };
  // Approvals that came after the plan's final review are other plans' to ship.
  const reviewed = plan.history.approvals.at(-1)?.at ?? "";
  function listEarlier(other: PlanHistory): FileApproval[] {
    if (other.id !== plan.id && other.history.entries[0].at >= reviewed) return [];
    return listApprovals(other).filter(({ at }) => at <= reviewed);
  }
  const { covered, uncovered, unread } = await verifyRange(workspace, range, listEarlier);
  if (!uncovered.length) return { ...range, covered, unread };
  const own = checkouts.filter(({ repo }) => planRepos(plan).includes(repo));
  const ownerOf = (path: string): Checkout | undefined =>
    own.find((checkout) => codeFilter(workspace, checkout)(path));
  const outside = oneLine(someOf(uncovered.filter((path) => !ownerOf(path)), 8));
  if (outside) {
    throw new Refusal(
      `Cannot ship ${plan.id}: the branch has unreviewed changes outside the plan's repos, which none of its reviews is shown: ` +
        `${outside}. Move those commits to another branch, or the user can push from their own terminal.`,
    );
  }
  throw new UnreviewedChanges(plan, cause, uncovered.map((path) => fileName(ownerOf(path)!, path)));
}

/** Coverage judges only what a commit changes, so this finds the approved changes that it lacks. */
export async function listMissingChanges(work: PlanBranch, commit: string): Promise<string[]> {
  const { plan, repos, approved, options } = work;
  const entries = await entriesOf(commit, options);
  const differing = [...approved].filter(([path, entry]) => !hasEntry(entries, path, entry))
    .map(([path]) => path);
  if (!differing.length) return [];
  // A file may also differ because upstream's edits were merged into it.
  const began = plan.history.start[repos[0]]?.head;
  const atStart = began ? await entriesOf(began, options) : new Map();
  return differing.filter((path) => entries.get(path) === atStart.get(path));
}

/** A monorepo's uncommitted files that are in none of its repos, such as a lock file at its top. */
async function listFilesOutsideRepos(work: PlanBranch): Promise<string[]> {
  const { workspace, workTree, now, options } = work;
  const checkouts = checkoutsAround(work);
  if (!now.head || checkouts.some(({ folder }) => !folder)) return [];
  const edits = await editsBetween(now.head, now.tree, options);
  return edits.map(({ path }) => path).filter(workTreeFilter(workspace, workTree))
    .filter((path) => !checkouts.some(({ folder }) => isWithin(folder, path)));
}

/** Refuses if the branch or the plan's files have changed since the review. It gives the other changed files. */
async function requireUnchanged(work: PlanBranch, now: Trees): Promise<string[]> {
  const { workspace, plan, repos, workTree, approved } = work;
  const [left] = await describeBranchChanges(workspace, plan, repos);
  if (left) throw new Refusal(`Cannot ship ${plan.id}. ${left}`);
  const own: string[] = [];
  const others: string[] = [];
  for (const { checkout, edits } of await comparePlan(workspace, plan, now, { repos })) {
    if (checkout.workTree.root !== workTree.root) continue;
    for (const { path } of edits) {
      (approved.has(path) ? own : others).push(fileName(checkout, path));
    }
  }
  if (own.length) throw new UnreviewedChanges(plan, "code changed after its final review", own);
  return [...others, ...await listFilesOutsideRepos(work)];
}

/** A branch that the person has left can take no commit, so an earlier run must have finished it. */
async function requireFinished(work: PlanBranch, tip: string): Promise<void> {
  const entries = await entriesOf(tip, work.options);
  const holdsAll = [...work.approved].every(([path, entry]) => hasEntry(entries, path, entry));
  const isCommitted = holdsAll && commitsOf(work.plan.history, work.repos[0]).length > 0;
  if (!isCommitted || await lacksNotes(work, tip)) throw branchInTheWay(work);
}

/** Judges the commit that the branch has, or would have once its edits are committed. */
async function judgeBranch(work: PlanBranch, leftOut: string[] = []): Promise<ReadyBranch> {
  const { tip, now, edits, options } = work;
  // Removals come first, since a file may have become a folder.
  const sorted = edits.toSorted((a, b) => inOrder(a.after, b.after));
  const to = tip ??
    await treeWith(now.head, sorted.map(({ path, after }) => [path, after]), options);
  const cause = "no receipt covers what the branch would bring";
  const { from, covered, unread } = await requireCoverage(work, to, cause);
  // A pull request shows a renamed file once, under its new name.
  const renames = ["diff-tree", "-r", "-z", "-M", "--diff-filter=R", from, to];
  const { stdout } = await tryGit(renames, options);
  const shown = new Set(covered);
  const oldNames = new Set(
    parseRawDiff(stdout).filter(({ to }) => shown.has(to!)).map(({ path }) => path),
  );
  return { ...work, files: covered.filter((path) => !oldNames.has(path)), unread, leftOut };
}

/** What would be shipped from each checkout. */
export async function findReadyBranches(workspace: Workspace, plan: Plan): Promise<ReadyBranch[]> {
  const { work, now } = await findPlanBranches(workspace, plan, listFilesOnDisk(workspace, plan));
  const ready: ReadyBranch[] = [];
  for (const each of work) {
    if (each.tip) await requireFinished(each, each.tip);
    ready.push(await judgeBranch(each, each.tip ? [] : await requireUnchanged(each, now)));
  }
  for (const each of await findFinishedBranches(workspace, plan)) {
    const undone = await listMissingChanges(each, each.now.tree);
    const names = undone.map((path) => `${each.repos[0]}:${path}`);
    if (names.length) throw new UnreviewedChanges(plan, "approved changes were undone", names);
    ready.push(await judgeBranch(each));
  }
  return ready;
}

/** The files that need another final review before a closed plan can ship. Shipping reports any other obstacle. */
export async function findFilesToReview(workspace: Workspace, state: PlanState): Promise<string[]> {
  try {
    await findReadyBranches(workspace, state.plan);
    return [];
  } catch (error) {
    if (!isExpected(error)) throw error;
    return error instanceof UnreviewedChanges ? error.files : [];
  }
}
