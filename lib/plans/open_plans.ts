// The few open plans that a new session is told about, and that the board shows.
import { isExpected } from "../vault/failure.ts";
import { tryObject } from "../vault/json.ts";
import { readText, statOf } from "../vault/read.ts";
import type { Workspace } from "../vault/workspace.ts";
import { LEDGER_LIMIT, planFolder } from "./folder.ts";
import { endingOf, type Event, LEDGER_FILE } from "./ledger.ts";
import { isOpen, type PlanState } from "./state.ts";
import { listPlans, loadPlan } from "./store.ts";
import { shownState } from "./unverified.ts";

export interface Ended {
  id: string;
  how: "closed" | "abandoned";
  at: string;
}

/** How the ledger's last line ends the plan, if it does. That spares reading a closed plan's notes. */
function endOf(id: string, folder: string): Ended | undefined {
  try {
    const text = readText(`${folder}/${LEDGER_FILE}`, LEDGER_LIMIT)?.trimEnd() ?? "";
    const last = tryObject(text.slice(text.lastIndexOf("\n") + 1));
    const how = last && endingOf([last as unknown as Event]);
    return how && { id, how, at: String(last.at) };
  } catch (error) {
    // Loading the plan meets the same error, and shows it as damage.
    if (!isExpected(error)) throw error;
  }
}

/** At most `limit` open plans, those in `first` and then the latest; how many went unread; and the ended ones, the latest first. */
export async function openPlans(
  workspace: Workspace,
  first: string[],
  limit: number,
): Promise<{ states: PlanState[]; more: number; ended: Ended[] }> {
  const folder = (id: string): string => `${workspace.vault}/${planFolder(id)}`;
  const plans = listPlans(workspace).map((id) => ({ id, end: endOf(id, folder(id)) }));
  const queue = plans.filter(({ end }) => !end)
    .map(({ id }) => ({ id, rank: first.indexOf(id), changed: Number(statOf(folder(id))?.mtime) }))
    .sort((a, b) => b.rank - a.rank || b.changed - a.changed);
  const states: PlanState[] = [];
  while (queue.length && states.length < limit) {
    const state = shownState(await loadPlan(workspace, queue.shift()!.id));
    if (isOpen(state)) states.push(state);
  }
  const ended = plans.flatMap(({ end }) => end ?? []).sort((a, b) => b.at.localeCompare(a.at));
  return { states, more: queue.length, ended };
}
