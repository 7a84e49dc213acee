// The few open plans that a new session is told about.
import { isExpected } from "../vault/failure.ts";
import { tryObject } from "../vault/json.ts";
import { readText, statOf } from "../vault/read.ts";
import type { Workspace } from "../vault/workspace.ts";
import { LEDGER_LIMIT, planFolder } from "./folder.ts";
import { endingOf, type Event, LEDGER_FILE } from "./ledger.ts";
import { isOpen, type PlanState } from "./state.ts";
import { listPlans, loadPlan } from "./store.ts";
import { shownState } from "./unverified.ts";

/** Whether the ledger's last line ends the plan. That spares reading a closed plan's notes. */
function hasEnded(folder: string): boolean {
  try {
    const text = readText(`${folder}/${LEDGER_FILE}`, LEDGER_LIMIT)?.trimEnd() ?? "";
    const last = tryObject(text.slice(text.lastIndexOf("\n") + 1));
    return last !== undefined && endingOf([last as unknown as Event]) !== undefined;
  } catch (error) {
    if (!isExpected(error)) throw error;
    // Loading the plan meets the same error, and shows it as damage.
    return false;
  }
}

/** At most `limit` open plans, those in `first` and then the latest, and how many went unread. */
export async function openPlans(
  workspace: Workspace,
  first: string[],
  limit: number,
): Promise<{ states: PlanState[]; more: number }> {
  const folder = (id: string): string => `${workspace.vault}/${planFolder(id)}`;
  const queue = listPlans(workspace).filter((id) => !hasEnded(folder(id)))
    .map((id) => ({ id, rank: first.indexOf(id), changed: Number(statOf(folder(id))?.mtime) }))
    .sort((a, b) => b.rank - a.rank || b.changed - a.changed);
  const states: PlanState[] = [];
  while (queue.length && states.length < limit) {
    const state = shownState(await loadPlan(workspace, queue.shift()!.id));
    if (isOpen(state)) states.push(state);
  }
  return { states, more: queue.length };
}
