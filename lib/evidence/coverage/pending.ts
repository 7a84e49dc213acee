// The changes in a plan's work trees that still need a review. Packets, `plan:check`, `plan:close`,
// `plan:diff` and Stop all ask here.
import { someOf } from "../../base/text.ts";
import { type FileEdit, isAbsent } from "../../git/edits.ts";
import { mergeBase } from "../../git/log.ts";
import type { Trees } from "../../ledger/events.ts";
import { approvedFiles, type DatedSnapshot } from "../../ledger/history.ts";
import { overrideFor } from "../../plans/state/advice.ts";
import { type Plan, planRepos } from "../../plans/state/plan.ts";
import type { PlanState } from "../../plans/state/state.ts";
import { isUnverified } from "../../plans/state/unverified.ts";
import type { Depth } from "../../plans/store/ended_plans.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Checkout } from "../checkouts/checkouts.ts";
import { planCheckouts, planTrees } from "../checkouts/snapshots.ts";
import { listOthersWork, listPlanHistories, type SurveyedPlan } from "./approvals.ts";
import { changedNames, compare, type Comparison } from "./compare.ts";
import { LETS_A_PLAN_CLOSE, NEEDS_NO_REVIEW, type Status } from "./coverage.ts";

/** Where a checkout starts. A worktree with no base starts at the commit that it forked from, and a new repo at nothing. */
async function findStart(
  workspace: Workspace,
  { history }: Plan,
  checkout: Checkout,
): Promise<DatedSnapshot> {
  const starts = { ...history.start, ...history.approvedWhole };
  if (starts[checkout.key]) return starts[checkout.key];
  const main = starts[checkout.repo];
  if (!main?.head) return { tree: "none", at: "" };

  const options = { cwd: checkout.workTree.root, env: workspace.env };
  const head = await mergeBase(["HEAD", main.head], options);
  return head ? { tree: head, head, at: main.at } : main;
}

export interface PlanQuestion {
  /** The repos to look in. The default is all of the plan's. */
  repos?: string[];
  /** The default is what a reviewer need not be shown. */
  accepts?: Status[];
  /** How far other plans are looked for. The default is `recent`. */
  depth?: Depth;
}

/** Compares each of the plan's checkouts, from its base to its snapshot in `now`. */
export function comparePlan(
  workspace: Workspace,
  plan: Plan,
  now: Trees,
  { repos, accepts = NEEDS_NO_REVIEW, depth }: PlanQuestion = {},
): Promise<Comparison[]> {
  const { bases, entries } = plan.history;
  const findOthers = async (): Promise<SurveyedPlan[]> => {
    const all = await listPlanHistories(workspace, entries[0]?.at ?? "", depth);
    // A quick plan takes over the work of abandoned plans, however late their ledgers end.
    const takesOver = bases.some(({ quick }) => quick);
    return all.filter(({ id, history }) =>
      id !== plan.id && !(takesOver && history.ending === "abandoned")
    );
  };
  let found: Promise<SurveyedPlan[]> | undefined;
  const checkouts = planCheckouts(workspace, plan, repos).filter(({ key }) => now[key]);
  return Promise.all(checkouts.map(async (checkout) =>
    compare(workspace, checkout, {
      start: await findStart(workspace, plan, checkout),
      now: now[checkout.key],
      accepts,
      plan,
      others: async () =>
        listOthersWork(workspace, await (found ??= findOthers()), checkout, now[checkout.key]),
    })
  ));
}

/** A plan whose verdicts were typed is held to coverage only once an executor has run on it. */
function isHeldToCoverage({ history, rules }: Plan): boolean {
  if (history.dispatches.some(({ role }) => role === "executor")) return true;
  return history.bases.length > 0 && !history.adopted && rules.approvals !== "written";
}

/** Whether the edit only clears away an uncommitted file that a command left. The next packet still shows that. */
function clearsLeftover(
  { history }: Plan,
  { key, repo }: Checkout,
  { path, after }: FileEdit,
): boolean {
  if (!isAbsent(after) || !history.settled[key]?.dirty?.[path]) return false;
  return approvedFiles(history).some((file) =>
    file.leftover && file.repo === repo && file.path === path
  );
}

/** The changes that keep the plan from closing, apart from those that a step under way will have reviewed. */
export async function findPendingChanges(
  workspace: Workspace,
  { plan, left }: PlanState,
): Promise<{ trees: Trees; comparisons: Comparison[] }> {
  if (plan.damage || isUnverified(plan) || !isHeldToCoverage(plan)) {
    return { trees: {}, comparisons: [] };
  }
  const isUnderWay = (repo: string): boolean =>
    left.some(({ step }) => step.repos.includes(repo)) && plan.history.unreviewedRuns.has(repo);
  const repos = planRepos(plan).filter((repo) => !isUnderWay(repo));
  const trees = await planTrees(workspace, plan, repos);
  // Rejected code waits for the step that holds the findings.
  const accepts: Status[] = left.length ? [...LETS_A_PLAN_CLOSE, "rejected"] : LETS_A_PLAN_CLOSE;
  const comparisons = await comparePlan(workspace, plan, trees, { repos, accepts });
  for (const each of comparisons) {
    each.edits = each.edits.filter((edit) => !clearsLeftover(plan, each.checkout, edit));
  }
  return { trees, comparisons };
}

/** Where a checkout's unreviewed changes came from, as far as the ledger tells. */
export function describeOrigin({ history }: Plan, { repo }: Checkout): string {
  const run = history.unreviewedRuns.get(repo);
  if (!run) return "changed outside any step";
  const reported = history.ends.some((end) => end.kind === "report" && end.run === run.run);
  return `left by the ${reported ? "" : "interrupted "}executor on ${run.note}`;
}

/** A sentence that names the pending changes, if there are any. */
export function describePending(comparisons: Comparison[]): string | undefined {
  const files = changedNames(comparisons);
  if (!files.length) return;
  const isRejected = comparisons.some(({ edits }) =>
    edits.some(({ status }) => status === "rejected")
  );
  const lead = isRejected
    ? "No final review has approved the code since one rejected it"
    : "Code changed after the last approval";
  return `${lead}: ${someOf(files, 8)}.`;
}

/** What the orchestrator does about pending changes once every step is done. */
export function adviseOnPending({ plan }: PlanState): string {
  return `Dispatch the reviewer on "${plan.master.path}" for a final review, after \`vaultgate check\` if ` +
    `the plan has checks. Or undo the change, or the user can type ${overrideFor(plan, "accept")}.`;
}
