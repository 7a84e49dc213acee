// Which of the vault's plans are open, and which have ended.
import { dirname } from "@std/path/posix/dirname";
import { digest } from "../base/digest.ts";
import { warnOnFailure } from "../base/errors.ts";
import { readCache } from "../base/json_state.ts";
import { withLock } from "../base/lock.ts";
import { listFolder, statOf } from "../base/read.ts";
import { writeFile } from "../base/write.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { listPlans, planFolder } from "./files.ts";
import { endingOf, ledgerOrEmpty } from "./ledger.ts";
import { isOpen, type PlanState } from "./state.ts";
import { loadPlan, loadState } from "./store.ts";
import { shownState } from "./unverified.ts";

interface Ended {
  id: string;
  how: "closed" | "abandoned";
  at: string;
}

/** How the plan ended, or `undefined` if it is open. Its notes are read only if its ledger ends it. */
async function endOf(workspace: Workspace, id: string): Promise<Ended | undefined> {
  const ledger = await ledgerOrEmpty(workspace, id);
  const how = endingOf(ledger);
  if (how && !isOpen(await loadState(workspace, id))) return { id, how, at: ledger.at(-1)!.at };
}

/** A text that changes whenever one of the plan's files does. */
function fileStamps(folder: string): string {
  return listFolder(folder).map(({ name }) => {
    const info = statOf(`${folder}/${name}`);
    return `${name} ${info?.size} ${info?.ctime?.getTime()}`;
  }).join("/");
}

/** The plans that have ended, the latest first. Each is read again only when its files or the config change. */
export async function endedPlans(
  workspace: Workspace,
  ids = listPlans(workspace),
): Promise<Ended[]> {
  const { vault, state, config, env } = workspace;
  const path = `${state}/ended/${await digest(vault)}.json`;
  const cache = readCache<Ended & { stamps: string }>(path);
  const settings = await digest(JSON.stringify(config));
  const ended: typeof cache = {};
  for (const id of ids) {
    const stamps = `${settings}/${fileStamps(`${vault}/${planFolder(id)}`)}`;
    const end = cache[id]?.stamps === stamps ? cache[id] : await endOf(workspace, id);
    if (end) ended[id] = { ...end, stamps };
  }
  const text = JSON.stringify(ended);
  if (text !== JSON.stringify(cache)) {
    await warnOnFailure(env, "Cannot cache the closed plans.", () => {
      Deno.mkdirSync(dirname(path), { recursive: true });
      return withLock(dirname(path), () => writeFile(path, text), 2);
    });
  }
  return Object.values(ended).sort((a, b) => b.at.localeCompare(a.at));
}

/** At most `limit` open plans: those in `first`, then the latest. `more` counts those left unread. */
export async function openPlans(
  workspace: Workspace,
  first: string[],
  limit: number,
): Promise<{ states: PlanState[]; more: number; ended: Ended[] }> {
  const ids = listPlans(workspace);
  const ended = await endedPlans(workspace, ids);
  const over = new Set(ended.map(({ id }) => id));
  const changedAt = (id: string): number =>
    Number(statOf(`${workspace.vault}/${planFolder(id)}`)?.mtime);
  const queue = ids.filter((id) => !over.has(id))
    .map((id) => ({ id, rank: first.indexOf(id), changed: changedAt(id) }))
    .sort((a, b) => b.rank - a.rank || b.changed - a.changed);
  const states: PlanState[] = [];
  while (queue.length && states.length < limit) {
    const state = shownState(await loadPlan(workspace, queue.shift()!.id));
    if (isOpen(state)) states.push(state);
  }
  return { states, more: queue.length, ended };
}
