// The snapshots and the packet that go with a dispatch.
import { driftOf, planTrees } from "../evidence/drift.ts";
import { type Packet, reviewPacket } from "../evidence/packet.ts";
import { sitesOf, snapshotAll } from "../evidence/sites.ts";
import type { Role, Trees } from "../plans/ledger.ts";
import type { Plan } from "../plans/plan.ts";
import type { Run } from "../plans/session.ts";
import type { PlanState, StepState } from "../plans/state.ts";
import type { Workspace } from "../vault/workspace.ts";

export interface Evidence {
  trees: Trees;
  /** For a step's reviewer. */
  packet?: Packet;
  drifted?: boolean;
}

export async function evidenceFor(
  workspace: Workspace,
  state: PlanState,
  role: Role,
  target?: StepState,
): Promise<Evidence> {
  const { plan } = state;
  const trees = role === "reviewer" && target
    ? await planTrees(workspace, plan)
    : await snapshotAll(workspace, sitesOf(workspace, plan.ledger), target?.step.repos ?? []);
  if (!target) return { trees };
  const drifted = target.phase === "approved" &&
    (await driftOf(workspace, state, trees)).length > 0;
  return {
    trees,
    drifted,
    packet: role === "reviewer" ? await reviewPacket(workspace, plan, target, trees) : undefined,
  };
}

/** The code of a run that ended without a report. */
export function leftBehind(
  workspace: Workspace,
  { ledger }: Plan,
  { repos, worktrees }: Run,
): Promise<Trees> {
  return snapshotAll(
    workspace,
    sitesOf(workspace, ledger, worktrees).filter(({ repo }) => repos.includes(repo)),
    [],
  );
}
