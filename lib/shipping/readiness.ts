// Whether a plan may be shipped. Every repo is judged before any is changed.
import { isExpected, Refusal } from "../base/errors.ts";
import { isWithin } from "../base/paths.ts";
import { oneLine, someOf } from "../base/text.ts";
import { approvedFiles, isApproval, planRepos } from "../evidence/coverage/baseline.ts";
import { changedNames } from "../evidence/coverage/compare.ts";
import { uncovered } from "../evidence/coverage/coverage.ts";
import { shippedSince } from "../evidence/checkouts/destination.ts";
import {
  codeFilter,
  fileName,
  type Site,
  sitesOf,
  withNewRepos,
} from "../evidence/checkouts/checkouts.ts";
import { allLedgers, checkoutFilter, verifySpan } from "../evidence/coverage/verify.ts";
import type { Checkout } from "../git/work_tree.ts";
import { absentLike, editsBetween, entriesOf } from "../git/edits.ts";
import { commitAt } from "../git/log.ts";
import { storeOptions } from "../git/store.ts";
import { commandFor, nextAction, owed } from "../plans/state/advice.ts";
import type { Entry } from "../ledger/events.ts";
import type { Plan } from "../plans/state/plan.ts";
import type { PlanState } from "../plans/state/state.ts";
import { adoptionAdvice } from "../plans/state/unverified.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { branchesLeft, branchInTheWay, commitsOf, tipElsewhere } from "./commits.ts";
import { lacksNotes } from "./notes.ts";
import { treeToCommit, type Work, workOf } from "./branches.ts";

export interface Shippable extends Work {
  /** The commit to push, when the branch is finished and is not checked out. */
  tip?: string;
  /** The changed files that the pull request will show. */
  files: string[];
}

/** How the plan gets a final review, and what to do then. */
function reviewAgain(plan: Plan): string {
  return `Run \`${
    commandFor(plan, "check")
  }\`, dispatch the reviewer on "${plan.master.path}" for a final review, and ship again.`;
}

export function refuseUnlessApproved(state: PlanState): void {
  const { plan, phase } = state;
  const refusal = (cause: string): Refusal => new Refusal(`Cannot ship ${plan.id}: ${cause}`);
  if (phase === "abandoned") throw refusal("it was abandoned.");
  if (!state.met) {
    throw refusal(
      `it still owes ${owed(state).join("; ") || "a running agent's report"}. ${
        adoptionAdvice(plan) ?? nextAction(state)
      }`,
    );
  }
  if (!state.final.approved) {
    throw refusal(`it has no approving final review. ${reviewAgain(plan)}`);
  }
}

/** Every ledger as it was at the plan's final review. What another plan had approved since is not this one's to ship. */
async function ledgersAtFinalReview(
  workspace: Workspace,
  plan: Plan,
): Promise<Map<string, Entry[]>> {
  const reviewed = plan.ledger.findLast(isApproval)!.at;
  const all = [...await allLedgers(workspace)];
  return new Map(all.map(([id, ledger]) => [id, ledger.filter(({ at }) => at <= reviewed)]));
}

/** Refuses unless receipts cover all that `to` would bring to the base. Gives the files, and what they differ from. */
export async function verified(
  workspace: Workspace,
  plan: Plan,
  work: Work,
  to: string,
  cause: string,
): Promise<{ files: string[]; since: string }> {
  const { checkout } = work;
  const options = await storeOptions(workspace, checkout);
  const from = await shippedSince(
    workspace,
    plan,
    work,
    work.repos[0],
    await commitAt(to, options) ?? work.now.head,
    options,
  );
  const sites = sitesAround(workspace, plan, checkout);
  const repos = sites.map(({ repo }) => repo);
  const { covered, uncovered } = await verifySpan(
    workspace,
    await ledgersAtFinalReview(workspace, plan),
    { checkout, repos, from, to },
  );
  const own = sites.filter(({ repo }) => planRepos(plan).includes(repo));
  const outside = uncovered.filter((path) =>
    !own.some((site) => codeFilter(workspace, site)(path))
  );
  if (outside.length) {
    throw new Refusal(
      `Cannot ship ${plan.id}: the branch has unreviewed changes outside the plan's repos, which none of its reviews is shown: ` +
        `${
          oneLine(someOf(outside, 8))
        }. Move those commits to another branch, or the user can push from their own terminal.`,
    );
  }
  const names = uncovered.map((path) =>
    fileName(own.find((site) => codeFilter(workspace, site)(path))!, path)
  );
  if (names.length) throw new Unreviewed(plan, cause, names);
  return { files: covered, since: from };
}

/** Every repo that has a folder in the checkout. A monorepo has several. */
function sitesAround(workspace: Workspace, plan: Plan, { root }: Checkout): Site[] {
  return sitesOf(withNewRepos(workspace, plan), plan.ledger).filter(({ checkout }) =>
    checkout.root === root
  );
}

/** A monorepo's uncommitted files that are in none of its repos, such as a lock file at its top. */
async function outsideRepos(
  workspace: Workspace,
  plan: Plan,
  { checkout, now }: Work,
): Promise<string[]> {
  const sites = sitesAround(workspace, plan, checkout);
  if (!now.head || sites.some(({ folder }) => !folder)) return [];
  const edits = await editsBetween(now.head, now.tree, await storeOptions(workspace, checkout));
  const isCode = checkoutFilter(workspace, checkout);
  return edits.map(({ path }) => path).filter((path) =>
    isCode(path) && !sites.some(({ folder }) => isWithin(folder, path))
  );
}

/** A refusal that a final review would cure. */
class Unreviewed extends Refusal {
  constructor(plan: Plan, cause: string, readonly files: string[]) {
    super(`Cannot ship ${plan.id}: ${cause}: ${oneLine(someOf(files, 8))}. ${reviewAgain(plan)}`);
  }
}

/** The branch's tip, if an earlier run committed there and the person has since moved to another. */
async function finishedTip(
  workspace: Workspace,
  plan: Plan,
  work: Work,
): Promise<string | undefined> {
  const tip = await tipElsewhere(workspace, work);
  if (!tip) return;
  const last = commitsOf(plan.ledger, work.repos[0]).at(-1)?.commit;
  const options = await storeOptions(workspace, work.checkout);
  const approved = new Map(
    approvedFiles(plan.ledger).filter(({ repo }) => work.repos.includes(repo)).map((
      { path, after },
    ) => [path, after]),
  );
  const entries = await entriesOf(tip, options);
  const holdsAll = [...approved].every(([path, after]) =>
    (entries.get(path) ?? absentLike(after)) === after
  );
  if (last && holdsAll && !await lacksNotes(workspace, plan, work, tip)) return tip;
  throw branchInTheWay(work);
}

/** What would be shipped from each checkout, and the changes that stay behind. */
export async function shippable(
  workspace: Workspace,
  { plan }: PlanState,
): Promise<{ all: Shippable[]; leftOut: string[] }> {
  const { work, sites, now } = await workOf(workspace, plan, approvedFiles(plan.ledger));
  const comparisons = (await uncovered(workspace, plan, now)).filter(({ site }) =>
    sites.some(({ key }) => key === site.key)
  );
  const [all, leftOut]: [Shippable[], string[]] = [[], []];
  for (const each of work) {
    const tip = await finishedTip(workspace, plan, each);
    const changed = (own: boolean): string[] =>
      changedNames(
        comparisons.filter(({ site }) => !tip && each.repos.includes(site.repo))
          .map(({ site, edits }) => ({
            site,
            edits: edits.filter(({ path }) => each.paths.includes(path) === own),
          })),
      );
    if (changed(true).length) {
      // A final review here would judge another branch's code, and ship it in the plan's name.
      const [left] = await branchesLeft(workspace, plan, each.repos);
      if (left) throw new Refusal(`Cannot ship ${plan.id}. ${left}`);
      throw new Unreviewed(plan, "code changed after its final review", changed(true));
    }
    const { files } = await verified(
      workspace,
      plan,
      each,
      tip ?? await treeToCommit(workspace, each),
      "no receipt covers what the branch would bring",
    );
    all.push({ ...each, tip, files });
    leftOut.push(...changed(false), ...await outsideRepos(workspace, plan, each));
  }
  return { all, leftOut };
}

/** The files that need another final review before a closed plan can ship. Shipping reports any other obstacle. */
export async function owedToShip(workspace: Workspace, state: PlanState): Promise<string[]> {
  if ((await branchesLeft(workspace, state.plan)).length) return [];
  try {
    await shippable(workspace, state);
    return [];
  } catch (error) {
    if (!isExpected(error)) throw error;
    return error instanceof Unreviewed ? error.files : [];
  }
}
