// Which of the vault's plans are open, and which have ended.
import { statOf } from "../../base/read.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Depth, type EndedPlan, surveyPlans } from "./ended_plans.ts";
import { isPlan, planFolder } from "../notes/files.ts";
import { isOpen, type PlanState } from "../state/state.ts";
import { loadPlan } from "./load.ts";
import { shownState } from "../state/unverified.ts";

/**
 * Reads at most `limit` open plans: those in `first`, then the most recently changed. `more` counts
 * the plans that were not read.
 */
export async function openPlans(
  workspace: Workspace,
  first: string[],
  limit: number,
  depth?: Depth,
): Promise<{ states: PlanState[]; more: number; ended: EndedPlan[] }> {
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
    if (isOpen(state)) states.push(state);
  }
  return { states, more: queue.length - read, ended };
}
