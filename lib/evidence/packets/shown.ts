// The packet that `plan:diff` prints.
import { Failure } from "../../base/errors.ts";
import { statOf } from "../../base/read.ts";
import { storeOptions } from "../../git/store.ts";
import { findStep, type Plan, type Step } from "../../plans/state/plan.ts";
import { type PlanState, stepInHand } from "../../plans/state/state.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Approval, isApproval } from "../coverage/baseline.ts";
import { uncovered } from "../coverage/coverage.ts";
import { type Changes, diffFiles } from "./diff_files.ts";
import { approvedEdits } from "../coverage/other_plans.ts";
import { stepPacket } from "./step.ts";
import { packetFolder, savedPacket } from "./saved.ts";
import { logOf } from "./notes.ts";
import { layOut, type Packet } from "./layout.ts";
import { planCheckouts, planTrees } from "../checkouts/checkouts.ts";

/** A packet of some changes alone. */
async function plainPacket(
  workspace: Workspace,
  plan: Plan,
  name: string,
  title: string,
  changes: Changes[],
): Promise<Packet> {
  const files = await diffFiles(changes, logOf(plan.steps), () => []);
  const full = `${packetFolder(workspace, plan.id)}/${name}.diff`;
  return layOut({ head: [title], files, full }, workspace.config.packet.budget);
}

/** The packet that the step's last approval was given, or else the changes that its receipt covers. */
async function approvedPacket(
  workspace: Workspace,
  plan: Plan,
  step: Step,
  approval: Approval,
): Promise<Packet> {
  const title = `${step.id} was approved at ${approval.at}. This is what was approved.`;
  const saved = approval.kind === "review"
    ? savedPacket(workspace, plan.id, approval.run)
    : undefined;
  if (saved && (!saved.full || statOf(saved.full))) {
    return { ...saved, text: `${title}\n${saved.text}` };
  }
  const upTo = plan.ledger.slice(0, plan.ledger.indexOf(approval) + 1);
  const changes = planCheckouts(workspace, plan, step.repos).filter(({ key, repo }) => key === repo)
    .map(async (checkout) => {
      const options = await storeOptions(workspace, checkout.workTree);
      return {
        checkout,
        options,
        edits: (await Promise.all(approvedEdits(upTo, checkout.repo, options))).at(-1)!.edits,
      };
    });
  return plainPacket(workspace, plan, step.key, title, await Promise.all(changes));
}

/** For a named step, else for the one in hand. With no step left, it is whatever is uncovered. */
export async function shownPacket(
  workspace: Workspace,
  state: PlanState,
  named?: string,
): Promise<Packet> {
  const { plan, steps } = state;
  if (plan.damage) throw new Failure(plan.damage);
  const wanted = named === undefined ? undefined : findStep(plan, named);
  const target = steps.find(({ step }) => step === wanted) ?? stepInHand(state);
  if (!steps.length || !plan.ledger.some(({ kind }) => kind === "base" || kind === "dispatch")) {
    throw new Failure(`There is nothing to compare: no agent has run on ${plan.id} yet.`);
  }
  const approval = plan.ledger.filter(isApproval).findLast(({ note }) => note === target?.step.key);
  if (approval && target?.phase === "approved") {
    return approvedPacket(workspace, plan, target.step, approval);
  }
  const now = await planTrees(workspace, plan);
  if (target) return stepPacket(workspace, plan, target, now);
  const title = `Everything in the repos of ${plan.id} that no approval covers.`;
  return plainPacket(
    workspace,
    plan,
    "uncovered",
    title,
    await uncovered(workspace, plan, now, { owedOnly: true }),
  );
}
