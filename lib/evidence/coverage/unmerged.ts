// A plan's unreviewed changes that the base branch does not have, which a push would publish.
import type { WorkTree } from "../../git/work_tree.ts";
import { absentLike, entriesOf } from "../../git/edits.ts";
import { commitAt, mergeBase } from "../../git/log.ts";
import { storeOptions } from "../../git/store.ts";
import { surveyPlans } from "../../plans/store/ended_plans.ts";
import { standsRejected } from "../../plans/state/final_review.ts";
import { endingOf } from "../../ledger/events.ts";
import type { Plan } from "../../plans/state/plan.ts";
import { loadPlan } from "../../plans/store/load.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { approvedFiles, planRepos } from "./baseline.ts";
import { branchesAside, committedOtherwise } from "./commits.ts";
import { changedNames, type Comparison } from "./compare.ts";
import { uncovered } from "./coverage.ts";
import { destinationOf, forkPoint, shippedSince } from "../checkouts/destination.ts";
import { isLocal, otherPlans } from "./other_plans.ts";
import { leadsTo } from "./receipted.ts";
import {
  type Checkout,
  checkoutsIn,
  fileName,
  snapshotCheckouts,
  withNewRepos,
} from "../checkouts/checkouts.ts";
import { standingReceipts } from "./standing_receipts.ts";
import { allLedgers, verifySpan } from "./verify.ts";

/** A session answers for the code of this many of the latest closed plans. */
const RECENT_PLANS = 20;

/** The open plans that were worked on here, and the closed ones that this session worked on. */
async function plansInSight(workspace: Workspace): Promise<Plan[]> {
  const { ended } = await surveyPlans(workspace, "recent");
  const all = await otherPlans(workspace, undefined, ended.slice(0, RECENT_PLANS).at(-1)?.at);
  const seen = all.filter(({ ledger, open }) =>
    ledger.some((entry) =>
      open
        ? (entry.kind === "base" || entry.kind === "dispatch") && isLocal(workspace, entry)
        : entry.kind === "dispatch" && entry.session === workspace.env.session &&
          endingOf(ledger) === "closed"
    )
  );
  return Promise.all(seen.map(({ id }) => loadPlan(workspace, id)));
}

/** The comparison without the files that are as the remote's base has them, or as other plans took them from there. */
async function beyondBase(
  workspace: Workspace,
  plan: Plan,
  comparison: Comparison,
): Promise<Comparison> {
  const { checkout, options, edits } = comparison;
  if (!edits.length) return comparison;
  const { base, baseRemote } = await destinationOf(workspace, checkout.workTree);
  const known = await commitAt(`refs/remotes/${baseRemote}/${base}`, options);
  const fork = known && await mergeBase([known, "HEAD"], options);
  if (!fork) return comparison;
  const entries = await entriesOf(fork, options);
  const others = await otherPlans(workspace, plan.id, plan.ledger[0].at);
  const { receipts, wasMended } = standingReceipts(others.map(({ ledger }) => ledger), [
    checkout.repo,
  ]);
  const byPath = Map.groupBy(receipts, ({ path }) => path);
  return {
    ...comparison,
    edits: edits.filter(({ path, after }) =>
      wasMended({ path, after }) ||
      !leadsTo({ before: entries.get(path) ?? absentLike(after), after }, byPath.get(path) ?? [])
    ),
  };
}

/** The plan's files at the checkouts, while its final review's findings are not dealt with. */
function rejectedFiles({ ledger }: Plan, checkouts: Checkout[]): string[] {
  return (standsRejected(ledger) ? approvedFiles(ledger) : []).flatMap(({ repo, path }) =>
    checkouts.filter((checkout) => checkout.key === repo).map((checkout) =>
      fileName(checkout, path)
    )
  );
}

/** The files that a branch changes with no receipt. */
async function unreceiptedOn(
  workspace: Workspace,
  plan: Plan,
  checkouts: Checkout[],
  branch: string,
): Promise<string[]> {
  const [{ workTree, repo }, to] = [checkouts[0], `refs/heads/${branch}`];
  const from = await shippedSince(
    workspace,
    plan,
    await destinationOf(workspace, workTree, plan.id),
    repo,
    to,
    await storeOptions(workspace, workTree),
  );
  const { uncovered } = await verifySpan(workspace, await allLedgers(workspace), {
    workTree,
    repos: checkouts.map(({ repo }) => repo),
    from,
    to,
  });
  return uncovered.map((path) => `${repo}:${path} on ${branch}`);
}

/** A plan's uncovered changes in a repo, and those of its branches that `words` name and no review saw. */
export async function unreviewedIn(
  workspace: Workspace,
  { commonDir }: WorkTree,
  words: string[],
): Promise<{ plan: Plan; files: string[] } | undefined> {
  for (const plan of await plansInSight(workspace)) {
    const checkouts = checkoutsIn(withNewRepos(workspace, plan), plan.ledger, planRepos(plan))
      .filter((
        { workTree },
      ) => workTree.commonDir === commonDir);
    if (!checkouts.length) continue;
    const now = await snapshotCheckouts(workspace, checkouts);
    const found = await uncovered(workspace, plan, now, {
      repos: checkouts.map(({ repo }) => repo),
    });
    // After a plan is closed, going back to the trunk undoes none of its work.
    const changes = endingOf(plan.ledger)
      ? await Promise.all(found.map((each) => beyondBase(workspace, plan, each)))
      : found;
    const named = (await branchesAside(workspace, plan, checkouts, now)).map((name) =>
      name.replace(/^.*:/, "")
    ).filter((branch) =>
      words.some((word) =>
        /^--(all|mirror|branches)$/.test(word) ||
        word.replace(/^\+?(refs\/heads\/)?|:.*/g, "") === branch
      )
    );
    const aside = (await Promise.all(named.map((branch) =>
      unreceiptedOn(workspace, plan, checkouts, branch)
    ))).flat();
    const files = [
      ...new Set([
        ...changedNames(changes),
        ...rejectedFiles(plan, checkouts),
        ...await committedOtherwise(workspace, plan, checkouts, now),
        ...aside,
      ]),
    ];
    if (files.length) return { plan, files };
  }
}

/** The changes since a closed plan's last approval, where that plan's own work is not merged yet. */
export async function changedBehind(
  workspace: Workspace,
): Promise<{ plan: Plan; files: string[] } | undefined> {
  const { ended } = await surveyPlans(workspace, "recent");
  const seen = new Set<string>();
  for (const { id } of ended.filter(({ how }) => how !== "abandoned").slice(0, RECENT_PLANS)) {
    const plan = await loadPlan(workspace, id);
    // Only the latest plan in a repo answers for it.
    const repos = planRepos(plan).filter((repo) => !seen.has(repo) && seen.add(repo));
    const now = await snapshotCheckouts(workspace, checkoutsIn(workspace, plan.ledger, repos));
    const isOwn = plan.ledger.some((entry) =>
      entry.kind === "dispatch" && entry.session === workspace.env.session
    );
    const changes = (await uncovered(workspace, plan, now, { repos, owedOnly: true })).map(
      async (each) => {
        const approved = approvedFiles(plan.ledger).filter(({ repo }) =>
          repo === each.checkout.repo
        );

        const fork = await forkPoint(
          await destinationOf(workspace, each.checkout.workTree),
          "HEAD",
          each.options,
        );
        const merged = fork ? await entriesOf(fork, each.options) : undefined;
        // The base still has a file as it was before the plan.
        const isUnmerged = [...Map.groupBy(approved, ({ path }) => path)].some((
          [path, [{ before }]],
        ) => merged && (merged.get(path) ?? absentLike(before)) === before);
        return isOwn || isUnmerged ? [await beyondBase(workspace, plan, each)] : [];
      },
    );
    const files = changedNames((await Promise.all(changes)).flat());
    if (files.length) return { plan, files };
  }
}
