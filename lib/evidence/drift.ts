// Code in a plan's repos that no approval covers.
import { someOf } from "../base/text.ts";
import { overrideFor } from "../plans/advice.ts";
import type { Trees } from "../plans/ledger.ts";
import type { Plan } from "../plans/plan.ts";
import type { PlanState } from "../plans/state.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { approvedTrees, hasOpenWork, planRepos } from "./baseline.ts";
import { changedNames, compare, type Comparison, forkPoint } from "./compare.ts";
import { type Site, sitesIn, snapshotSites } from "./sites.ts";

export function planSites(workspace: Workspace, plan: Plan): Site[] {
  return sitesIn(workspace, plan.ledger, planRepos(plan));
}

export function planTrees(workspace: Workspace, plan: Plan): Promise<Trees> {
  return snapshotSites(workspace, planSites(workspace, plan));
}

/** What changed at each of the plan's sites between its last approval and `now`. */
export async function sinceApproval(
  workspace: Workspace,
  plan: Plan,
  now: Trees,
  others: boolean,
): Promise<Comparison[]> {
  const approved = approvedTrees(plan.ledger);
  const comparisons = await Promise.all(
    planSites(workspace, plan).map(async (site) => {
      const base = approved[site.key] ?? await forkPoint(plan.ledger, site, workspace);
      return now[site.key]
        ? [await compare(workspace, plan, site, [base, now[site.key]], others)]
        : [];
    }),
  );
  return comparisons.flat();
}

/** The files changed since the last approval, unless a step is under way whose review will cover them. */
export async function driftOf(
  workspace: Workspace,
  { plan, left, running }: PlanState,
  now?: Trees,
): Promise<string[]> {
  const hasRun = plan.ledger.some((entry) =>
    entry.kind === "dispatch" && entry.role === "executor"
  );
  if (plan.damage || running || !hasRun || (left.length && hasOpenWork(plan.ledger))) return [];
  return changedNames(
    await sinceApproval(workspace, plan, now ?? await planTrees(workspace, plan), true),
  );
}

export function driftText(files: string[]): string {
  return `Code changed after the last approval: ${someOf(files, 8)}.`;
}

/** What the orchestrator does about drift once every step is done. */
export function driftAdvice({ plan, steps }: PlanState): string {
  const last = steps.findLast(({ phase, reviews }) => phase === "approved" && reviews.roundsLeft);
  const accept = `the user can type ${overrideFor(plan, "accept")}`;
  if (!last) return `Stop and ask: ${accept}.`;
  const how = last.step.check
    ? `Dispatch the executor on "${last.step.path}" to run its check, and then the reviewer`
    : `Dispatch the reviewer on "${last.step.path}" to review it`;
  return `${how}, or ${accept}. Output that a test run left can simply be removed or restored.`;
}
