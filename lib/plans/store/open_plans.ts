// Which of the vault's plans are open, and which have ended.
import { statOf } from "../../base/read.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { isPlan, planFolder } from "../notes/files.ts";
import { isOpen, type PlanState } from "../state/state.ts";
import { shownState } from "../state/unverified.ts";
import { type Depth, type EndedPlan, surveyPlans } from "./ended_plans.ts";
import { loadPlan } from "./load.ts";
import { isOwnPlan } from "./ownership.ts";

interface OpenPlans {
  states: PlanState[];
  /** How many plans were not read. */
  more: number;
  ended: EndedPlan[];
}

/**
 * Reads at most `limit` open plans: those in `first`, then the most recently changed. `isWanted`
 * chooses among them.
 */
export async function openPlans(
  workspace: Workspace,
  first: string[],
  limit: number,
  depth?: Depth,
  isWanted?: (state: PlanState) => Promise<boolean>,
): Promise<OpenPlans> {
  const { ended, others } = await surveyPlans(workspace, depth);
  const changedAt = (id: string): number =>
    Number(statOf(`${workspace.vault}/${planFolder(id)}`)?.mtime);
  const queue = others.filter((id) => isPlan(workspace.vault, id))
    .map((id) => ({ id, rank: first.indexOf(id), changed: changedAt(id) }))
    .sort((a, b) => b.rank - a.rank || b.changed - a.changed);
  const states: PlanState[] = [];
  let read = 0;
  while (read < queue.length && states.length < limit) {
    const state = shownState(await loadPlan(workspace, queue[read++].id));
    if (isOpen(state) && (!isWanted || await isWanted(state))) states.push(state);
  }
  return { states, more: queue.length - read, ended };
}

/** Reads at most `limit` of the person's own open plans, the most recently changed first. */
export async function ownOpenPlans(
  workspace: Workspace,
  limit: number,
  depth?: Depth,
): Promise<PlanState[]> {
  const isOwn = ({ plan }: PlanState): Promise<boolean> => isOwnPlan(workspace, plan.history);
  return (await openPlans(workspace, [], limit, depth, isOwn)).states;
}
