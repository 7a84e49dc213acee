// The evidence that goes with a dispatch. A refused dispatch does not load it.
import { baseFor } from "../evidence/base.ts";
import { planRepos } from "../evidence/baseline.ts";
import { owedChanges } from "../evidence/coverage.ts";
import { finalPacket } from "../evidence/final_packet.ts";
import { stepPacket } from "../evidence/packet.ts";
import type { Packet } from "../evidence/packet_text.ts";
import {
  lasting,
  planSites,
  planTrees,
  sitesOf,
  snapshotAll,
  withNewRepos,
} from "../evidence/sites.ts";
import { type Reliance, reliancesOn } from "../knowledge/anchors/contracts.ts";
import { MASTER } from "../plans/files.ts";
import { type Base, seal, type Trees } from "../plans/ledger.ts";
import type { PlanState } from "../plans/state.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { DispatchRequest } from "./dispatch_rules.ts";

/** The code as the agent finds it. */
export interface Evidence {
  trees: Trees;
  /** Whether the repos of an approved step, or of a plan in its final review, have uncovered changes. */
  uncovered?: boolean;
  /** For a reviewer of code. */
  packet?: Packet;
  /** For an executor. */
  reliances?: Reliance[];
  /** To be recorded first, for the repos that have none. */
  base?: Base;
}

export async function evidenceFor(
  workspace: Workspace,
  state: PlanState,
  { role, note }: DispatchRequest,
): Promise<Evidence> {
  const base = await baseFor(workspace, state.plan);
  const sealed = base ? await seal([base], state.plan.ledger.at(-1), workspace.env.now()) : [];
  const plan = { ...state.plan, ledger: [...state.plan.ledger, ...sealed] };
  if (note === MASTER) return { base, trees: {} };
  const target = state.steps.find(({ step }) => step.key === note);
  const repos = target?.step.repos ?? planRepos(plan);
  const owed = !target || target.phase === "approved"
    ? (await owedChanges(workspace, { ...state, plan })).comparisons
    : [];
  const known = {
    base,
    uncovered: owed.some(({ site, edits }) => edits.length && repos.includes(site.repo)),
  };
  if (role === "executor") {
    const trees = await snapshotAll(
      workspace,
      sitesOf(withNewRepos(workspace, plan), plan.ledger),
      repos,
    );
    return { ...known, trees, reliances: reliancesOn(workspace, repos) };
  }
  const now = await planTrees(workspace, plan);
  const packet =
    await (target ? stepPacket(workspace, plan, target, now) : finalPacket(workspace, plan, now));
  // An approval covers these snapshots, so they are only of the repos that the packet shows.
  return {
    ...known,
    packet,
    trees: await lasting(workspace, planSites(workspace, plan, repos), now),
  };
}
