// The evidence that goes with a dispatch. A refused dispatch does not load it.
import { driftOf, planTrees } from "../evidence/drift.ts";
import { type Packet, reviewPacket } from "../evidence/packet.ts";
import { sitesOf, snapshotAll } from "../evidence/sites.ts";
import { type Reliance, reliancesOn } from "../knowledge/anchors/contracts.ts";
import type { Role, Trees } from "../plans/ledger.ts";
import type { PlanState, StepState } from "../plans/state.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** The code as the agent finds it. */
export interface Evidence {
  trees: Trees;
  drifted?: boolean;
  /** For a step's reviewer. */
  packet?: Packet;
  /** For an executor. */
  reliances?: Reliance[];
}

export async function evidenceFor(
  workspace: Workspace,
  state: PlanState,
  role: Role,
  target?: StepState,
): Promise<Evidence> {
  const { plan } = state;
  const reviewed = role === "reviewer" && target;
  const trees = reviewed
    ? await planTrees(workspace, plan)
    : await snapshotAll(workspace, sitesOf(workspace, plan.ledger), target?.step.repos ?? []);
  const drifted = target?.phase === "approved" &&
    (await driftOf(workspace, state, trees)).length > 0;
  if (reviewed) {
    return { trees, drifted, packet: await reviewPacket(workspace, plan, reviewed, trees) };
  }
  return { trees, drifted, reliances: target && reliancesOn(workspace, target.step.repos) };
}
