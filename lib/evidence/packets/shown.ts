// The packet that `plan:diff` prints.
import { Failure } from "../../base/errors.ts";
import { statOf } from "../../base/read.ts";
import { editsIfKept } from "../../git/edits.ts";
import { storeOptions } from "../../git/store.ts";
import { type Approval, isTracked, noteHistory } from "../../ledger/history.ts";
import { findStep, type Plan, planForStep, type Step } from "../../plans/state/plan.ts";
import { currentStep, type PlanState, stepStateOf } from "../../plans/state/state.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { checkoutsIn } from "../checkouts/checkouts.ts";
import { planTrees } from "../checkouts/snapshots.ts";
import { LETS_A_PLAN_CLOSE } from "../coverage/coverage.ts";
import { comparePlan } from "../coverage/pending.ts";
import { type Changes, diffFiles } from "./diff_files.ts";
import { layOutPacket } from "./layout.ts";
import { logOf } from "./notes.ts";
import { reviewPacket } from "./review.ts";
import { type Packet, savedPacket } from "./saved.ts";

/** The changes that a step's approval covers, by its receipt. */
function findApprovedChanges(
  workspace: Workspace,
  plan: Plan,
  step: Step,
  { files, trees }: Approval,
): Promise<Changes[]> {
  const found = noteHistory(plan.history, step.key).dispatches[0]?.trees ?? {};
  // The person's checkout has the same objects as the plan's worktrees, and outlasts them.
  const checkouts = checkoutsIn(workspace, plan.history.worktrees ? undefined : plan, step.repos);
  const changes = checkouts.filter(({ key, repo }) => key === repo).map(async (checkout) => {
    const { key, workTree } = checkout;
    const options = await storeOptions(workspace, workTree);
    // An approval that lists no files covers what changed since the step's first executor.
    const edits = files?.filter(({ repo }) => repo === key) ??
      await editsIfKept(found[key]?.tree ?? "none", trees[key]?.tree ?? "none", options);
    return { checkout, options, edits };
  });
  return Promise.all(changes);
}

/** For a named step, else for the one in hand. With no step left, it is whatever is uncovered. */
export async function shownPacket(
  workspace: Workspace,
  state: PlanState,
  named?: string,
): Promise<Packet> {
  const { plan } = state;
  if (plan.damage) throw new Failure(plan.damage);
  const target = named === undefined
    ? currentStep(state)
    : stepStateOf(state, findStep(plan, named).key);
  if (!plan.steps.length || !isTracked(plan.history)) {
    throw new Failure(`There is nothing to compare: no agent has run on ${plan.id} yet.`);
  }
  const layOut = async (title: string, changes: Changes[]): Promise<Packet> => {
    const content = { name: "shown", title, notes: [], log: logOf(plan.steps) };
    return layOutPacket(workspace, plan.id, { ...content, files: await diffFiles(changes) });
  };
  const approval = plan.history.approvals.findLast(({ note }) => note === target?.step.key);
  if (approval && target?.phase === "approved") {
    const title = `${target.step.id} was approved at ${approval.at}. This is what was approved.`;
    const saved = approval.kind === "review" && savedPacket(workspace, plan.id, approval.run);
    if (saved && (!saved.full || statOf(saved.full))) {
      return { ...saved, text: `${title}\n${saved.text}` };
    }
    return layOut(title, await findApprovedChanges(workspace, plan, target.step, approval));
  }
  const seen = planForStep(plan, target?.step.key);
  const now = await planTrees(workspace, seen);
  if (target) return reviewPacket(workspace, seen, now, target);
  const title = `Everything in the repos of ${plan.id} that no approval covers.`;
  return layOut(title, await comparePlan(workspace, plan, now, { accepts: LETS_A_PLAN_CLOSE }));
}
