// Whether a plan may be shipped. Every repo is judged before any is changed.
import { Refusal } from "../../base/errors.ts";
import { oneLine, someOf } from "../../base/text.ts";
import { approvedFiles } from "../../evidence/baseline.ts";
import { changedNames } from "../../evidence/compare.ts";
import { uncovered } from "../../evidence/coverage.ts";
import { shippedSince } from "../../evidence/destination.ts";
import { allLedgers, verifySpan } from "../../evidence/verify.ts";
import { absentLike, entriesOf } from "../../git/edits.ts";
import { commitAt } from "../../git/log.ts";
import { storeOptions } from "../../git/store.ts";
import { commandFor, nextAction, owed } from "../../plans/advice.ts";
import type { Plan } from "../../plans/plan.ts";
import type { PlanState } from "../../plans/state.ts";
import { adoptionAdvice } from "../../plans/unverified.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { branchInTheWay, commitsOf, tipElsewhere } from "./commits.ts";
import { treeToCommit, type Work, workOf } from "./work.ts";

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

/** Refuses unless receipts cover all that `to` would bring to the base. Gives the files. */
export async function verifiedFiles(
  workspace: Workspace,
  plan: Plan,
  work: Work,
  to: string,
  cause: string,
): Promise<string[]> {
  const { checkout, repos } = work;
  const options = await storeOptions(workspace, checkout);
  const from = await shippedSince(
    plan,
    work,
    work.repos[0],
    await commitAt(to, options) ?? work.now.head,
    options,
  );
  const { covered, uncovered } = await verifySpan(workspace, await allLedgers(workspace), {
    checkout,
    repos,
    from,
    to,
  });
  if (uncovered.length) {
    throw unreviewed(
      plan,
      cause,
      uncovered.map((path) => `${repos[0]}:${path}`),
    );
  }
  return covered;
}

function unreviewed(plan: Plan, cause: string, files: string[]): Refusal {
  return new Refusal(
    `Cannot ship ${plan.id}: ${cause}: ${oneLine(someOf(files, 8))}. ${reviewAgain(plan)}`,
  );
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
  if (last && holdsAll) return tip;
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
      throw unreviewed(plan, "code changed after its final review", changed(true));
    }
    const files = await verifiedFiles(
      workspace,
      plan,
      each,
      tip ?? await treeToCommit(workspace, each),
      "no receipt covers what the branch would bring",
    );
    all.push({ ...each, tip, files });
    leftOut.push(...changed(false));
  }
  return { all, leftOut };
}
