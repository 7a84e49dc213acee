// The code that the person's overrides vouch for.
import type { Override, Trees } from "../../ledger/events.ts";
import { type Plan, planForStep, type Step } from "../../plans/state/plan.ts";
import type { PlanState } from "../../plans/state/state.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { planTrees, withDirtyFiles } from "../checkouts/snapshots.ts";
import { diffFiles } from "../packets/diff_files.ts";
import { gatherShipped } from "../packets/final.ts";
import type { Comparison } from "./compare.ts";
import { comparePlan, findPendingChanges } from "./pending.ts";

export type VouchedCode = Pick<Override, "trees" | "files" | "overrules">;

async function listVouched(
  workspace: Workspace,
  comparisons: Comparison[],
  now: Trees,
): Promise<VouchedCode> {
  const files = (await diffFiles(comparisons)).flatMap(({ listed }) => listed);
  const checkouts = comparisons.map(({ checkout }) => checkout);
  return { files, trees: await withDirtyFiles(workspace, checkouts, now) };
}

/** All that needs a review in a step's repos, for the person's `approve`. No final review follows a quick plan's step. */
export async function vouchForStep(
  workspace: Workspace,
  state: PlanState,
  { key, repos }: Step,
): Promise<VouchedCode> {
  if (state.quick) return await vouchForShipped(workspace, state.plan);
  const plan = planForStep(state.plan, key);
  const now = await planTrees(workspace, plan, repos);
  return listVouched(workspace, await comparePlan(workspace, plan, now, { repos }), now);
}

/** All that a final review would be shown, for an `approve` that stands for one. */
export async function vouchForShipped(workspace: Workspace, plan: Plan): Promise<VouchedCode> {
  const now = await planTrees(workspace, plan);
  const comparisons = await comparePlan(workspace, plan, now);
  const { first, files } = await gatherShipped(workspace, plan, now, comparisons);
  const checkouts = comparisons.map(({ checkout }) => checkout);
  return {
    files: [...first?.files ?? [], ...files].flatMap(({ listed }) => listed),
    trees: await withDirtyFiles(workspace, checkouts, now),
  };
}

/** What keeps the plan from closing, for the person's `accept`. */
export async function vouchForPending(
  workspace: Workspace,
  state: PlanState,
): Promise<VouchedCode | undefined> {
  const { trees, comparisons } = await findPendingChanges(workspace, state);
  const changed = comparisons.filter(({ edits }) => edits.length);
  if (!changed.length) return;
  const overrules = state.final.rejectedAt !== undefined && !state.left.length;
  return { ...await listVouched(workspace, changed, trees), ...overrules && { overrules } };
}
