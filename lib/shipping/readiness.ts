// Whether a plan may be shipped. Every repo is judged before any is changed.
import { isExpected, Refusal } from "../base/errors.ts";
import { isWithin } from "../base/paths.ts";
import { oneLine, someOf } from "../base/text.ts";
import {
  type Checkout,
  checkoutsOf,
  codeFilter,
  fileName,
} from "../evidence/checkouts/checkouts.ts";
import { shippedSince } from "../evidence/checkouts/destination.ts";
import { listApprovals, type PlanHistory } from "../evidence/coverage/approvals.ts";
import { changedNames } from "../evidence/coverage/compare.ts";
import type { FileApproval } from "../evidence/coverage/coverage.ts";
import { comparePlan } from "../evidence/coverage/pending.ts";
import { verifyRange, workTreeFilter } from "../evidence/coverage/verify.ts";
import { describeBranchChanges } from "../evidence/safety/branch_rule.ts";
import { editsBetween, entriesOf, hasEntry } from "../git/edits.ts";
import { commitAt } from "../git/log.ts";
import type { WorkTree } from "../git/work_tree.ts";
import { approvedFiles } from "../ledger/history.ts";
import { commandFor, listPending, nextAction } from "../plans/state/advice.ts";
import { type Plan, planRepos } from "../plans/state/plan.ts";
import type { PlanState } from "../plans/state/state.ts";
import { adoptionAdvice } from "../plans/state/unverified.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { findPlanBranches, type PlanBranch, treeToCommit } from "./branches.ts";
import { branchInTheWay, commitsOf, findTipElsewhere } from "./commits.ts";
import { lacksNotes } from "./notes.ts";
import { findFinishedBranches, listReposOnBranch } from "./worktrees.ts";

export interface ReadyBranch extends PlanBranch {
  /** The commit to push, when the branch is finished and is not checked out. */
  tip?: string;
  /** The changed files that the pull request will show. */
  files: string[];
}

const NOT_COVERED = "no receipt covers what the branch would bring";

/** Tells the reader to get a final review and ship again. */
function reviewAgain(plan: Plan): string {
  if (plan.history.pullRequests.size && plan.history.worktrees) {
    return `The user can run \`${commandFor(plan, "plan:fix")}\`, which gets a review and pushes.`;
  }
  if (plan.history.worktrees) {
    return `The user can run \`${
      commandFor(plan, "plan:run")
    } --ship\`, which gets a final review and ships.`;
  }
  const check = commandFor(plan, "check");
  return `Run \`${check}\`, dispatch the reviewer on "${plan.master.path}" for a final review, and ship again.`;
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

/** Keeps the approvals made up to the plan's final review. Later ones are other plans' to ship. */
function chooseEarlierApprovals(plan: Plan): (other: PlanHistory) => FileApproval[] {
  const reviewed = plan.history.approvals.at(-1)?.at ?? "";
  return (other) => {
    if (other.id !== plan.id && other.history.entries[0].at >= reviewed) return [];
    return listApprovals(other).filter(({ at }) => at <= reviewed);
  };
}

/** Gives the files that `to` would change on the base. It refuses unless all are approved. */
export async function requireCoverage(
  workspace: Workspace,
  plan: Plan,
  work: PlanBranch,
  to: string,
  cause: string,
): Promise<string[]> {
  const { workTree, options } = work;
  const tip = await commitAt(to, options) ?? work.now.head;
  const from = await shippedSince(workspace, plan, work, work.repos[0], tip, options);
  const checkouts = checkoutsAround(workspace, plan, workTree);
  const repos = checkouts.map(({ repo }) => repo);
  const range = { workTree, repos, from, to, options };
  const { covered, uncovered } = await verifyRange(workspace, range, chooseEarlierApprovals(plan));
  const own = checkouts.filter(({ repo }) => planRepos(plan).includes(repo));
  const ownerOf = (path: string): Checkout | undefined =>
    own.find((checkout) => codeFilter(workspace, checkout)(path));
  const outside = uncovered.filter((path) => !ownerOf(path));
  if (outside.length) {
    const names = oneLine(someOf(outside, 8));
    throw new Refusal(
      `Cannot ship ${plan.id}: the branch has unreviewed changes outside the plan's repos, which none of its reviews is shown: ` +
        `${names}. Move those commits to another branch, or the user can push from their own terminal.`,
    );
  }
  const names = uncovered.map((path) => fileName(ownerOf(path)!, path));
  if (names.length) throw new UnreviewedChanges(plan, cause, names);
  return covered;
}

/** Every repo that has a folder in the checkout. A monorepo has several. */
function checkoutsAround(workspace: Workspace, plan: Plan, { root }: WorkTree): Checkout[] {
  const isHost = plan.history.worktrees && !isWithin(workspace.worktrees, root);
  const all = [...checkoutsOf(workspace, plan), ...isHost ? checkoutsOf(workspace) : []];
  return all.filter(({ workTree }) => workTree.root === root);
}

export function reposAround(workspace: Workspace, plan: Plan, workTree: WorkTree): string[] {
  return checkoutsAround(workspace, plan, workTree).map(({ repo }) => repo);
}

/** A monorepo's uncommitted files that are in none of its repos, such as a lock file at its top. */
async function listFilesOutsideRepos(
  workspace: Workspace,
  plan: Plan,
  { workTree, now, options }: PlanBranch,
): Promise<string[]> {
  const checkouts = checkoutsAround(workspace, plan, workTree);
  if (!now.head || checkouts.some(({ folder }) => !folder)) return [];
  const edits = await editsBetween(now.head, now.tree, options);
  const isCode = workTreeFilter(workspace, workTree);
  return edits.map(({ path }) => path).filter((path) =>
    isCode(path) && !checkouts.some(({ folder }) => isWithin(folder, path))
  );
}

/** A refusal that another final review would lift. */
class UnreviewedChanges extends Refusal {
  constructor(plan: Plan, cause: string, readonly files: string[]) {
    super(`Cannot ship ${plan.id}: ${cause}: ${oneLine(someOf(files, 8))}. ${reviewAgain(plan)}`);
  }
}

/** The branch's tip, if an earlier run committed there and the person has since moved to another. */
async function findFinishedTip(
  workspace: Workspace,
  plan: Plan,
  work: PlanBranch,
): Promise<string | undefined> {
  const tip = await findTipElsewhere(work);
  if (!tip) return;
  const last = commitsOf(plan.history, work.repos[0]).at(-1)?.commit;
  const files = approvedFiles(plan.history).filter(({ repo }) => work.repos.includes(repo));
  const approved = new Map(files.map(({ path, after }) => [path, after]));
  const entries = await entriesOf(tip, work.options);
  const holdsAll = [...approved].every(([path, after]) => hasEntry(entries, path, after));
  if (last && holdsAll && !await lacksNotes(workspace, plan, work, tip)) return tip;
  throw branchInTheWay(work);
}

/** What would be shipped from each checkout, and the changes that stay behind. */
export async function findReadyBranches(
  workspace: Workspace,
  { plan }: PlanState,
): Promise<{ all: ReadyBranch[]; leftOut: string[] }> {
  const gone = listReposOnBranch(workspace, plan);
  const approved = approvedFiles(plan.history).filter(({ repo }) => !gone.includes(repo));
  const { work, checkouts, now } = await findPlanBranches(workspace, plan, approved);
  const comparisons =
    (await comparePlan(workspace, plan, now, { repos: checkouts.map(({ repo }) => repo) })).filter((
      { checkout },
    ) => checkouts.some(({ key }) => key === checkout.key));
  const all: ReadyBranch[] = [];
  const leftOut: string[] = [];
  for (const each of work) {
    const tip = await findFinishedTip(workspace, plan, each);
    const changed = (own: boolean): string[] =>
      changedNames(
        comparisons.filter(({ checkout }) => !tip && each.repos.includes(checkout.repo))
          .map(({ checkout, edits }) => ({
            checkout,
            edits: edits.filter(({ path }) => each.paths.includes(path) === own),
          })),
      );
    const [left] = tip ? [] : await describeBranchChanges(workspace, plan, each.repos);
    if (left) throw new Refusal(`Cannot ship ${plan.id}. ${left}`);
    if (changed(true).length) {
      throw new UnreviewedChanges(plan, "code changed after its final review", changed(true));
    }
    const to = tip ?? await treeToCommit(each);
    const files = await requireCoverage(workspace, plan, each, to, NOT_COVERED);
    all.push({ ...each, tip, files });
    leftOut.push(...changed(false), ...await listFilesOutsideRepos(workspace, plan, each));
  }
  for (const each of await findFinishedBranches(workspace, plan)) {
    all.push({
      ...each,
      files: await requireCoverage(workspace, plan, each, each.tip, NOT_COVERED),
    });
  }
  return { all, leftOut };
}

/** The files that need another final review before a closed plan can ship. Shipping reports any other obstacle. */
export async function findFilesToReview(workspace: Workspace, state: PlanState): Promise<string[]> {
  try {
    await findReadyBranches(workspace, state);
    return [];
  } catch (error) {
    if (!isExpected(error)) throw error;
    return error instanceof UnreviewedChanges ? error.files : [];
  }
}
