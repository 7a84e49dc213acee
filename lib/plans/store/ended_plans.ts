// Finds the plans that have ended. A vault can hold thousands, so the answer is cached. The cache
// is checked with a `stat` of each note, since a person can reopen a plan by appending a `## Plan`.
import { digest } from "../../base/digest.ts";
import { unlessFailed, warnOnFailure } from "../../base/errors.ts";
import { isString, objectWith } from "../../base/json.ts";
import { readState } from "../../base/json_state.ts";
import { withLock } from "../../base/lock.ts";
import { entryNames, statOf } from "../../base/read.ts";
import { inOrder } from "../../base/text.ts";
import { writeFile } from "../../base/write.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { featureNames, LEDGER_FILE, noteKey, planFolder, PLANS, taskIds } from "../notes/files.ts";
import { isOpen } from "../state/state.ts";
import { readHistoryOrEmpty } from "./histories.ts";
import { loadState } from "./load.ts";

/**
 * How many of the latest plans also have their ledger checked. For older plans the notes are
 * enough, since reopening a plan always changes a note.
 */
const RECENT = 50;
/** How many cached plans are checked when a session ends. Filing a receipt checks them all. */
const SAMPLE = 100;

export interface EndedPlan {
  id: string;
  how: "closed" | "abandoned";
  at: string;
}

interface CachedPlan extends EndedPlan {
  began: string;
  notes: string[];
  notesStamp: number;
  ledgerStamp: number;
}

interface CachedFeature {
  name: string;
  stamp: number;
  ids: string[];
}

interface Cache {
  settings: string;
  features: CachedFeature[];
  /** The latest first. */
  plans: CachedPlan[];
}

const isCache = objectWith<Cache>({
  settings: isString,
  features: Array.isArray,
  plans: Array.isArray,
});

/** A number that changes whenever one of the files does. */
function stampOf(folder: string, names: string[]): number {
  let stamp = 0;
  for (const name of names) {
    const path = `${folder}/${name}`;
    // Deno's `lstat` takes a quarter less time than its `stat`.
    const own = unlessFailed(() => Deno.lstatSync(path));
    const info = own?.isSymlink ? unlessFailed(() => statOf(path)) : own;
    stamp = (stamp * 31 + (info ? Number(info.ctime) + Number(info.mtime) + info.size * 1e6 : 1)) %
      2 ** 47;
  }
  return stamp;
}

function listFeatures(
  { vault }: Workspace,
  names: string[],
  cached: CachedFeature[],
): CachedFeature[] {
  const known = new Map(cached.map((feature) => [feature.name, feature]));
  // A folder that changed just now can change again within one tick of the clock.
  const settled = Date.now() - 2000;
  return names.map((name) => {
    const changed = Number(unlessFailed(() => statOf(`${vault}/${name}/${PLANS}`))?.ctime ?? 0);
    const feature = known.get(name);
    if (feature?.stamp === changed) return feature;
    const stamp = changed < settled ? changed : -1;
    const ids = taskIds(vault, name);
    if (feature?.stamp === stamp && isSame(feature.ids, ids)) return feature;
    return { name, stamp, ids };
  });
}

/** Reads how a plan ended, if it has. Its notes are read only if its ledger says that it has. */
async function endOf(workspace: Workspace, id: string): Promise<CachedPlan | undefined> {
  const folder = `${workspace.vault}/${planFolder(id)}`;
  // Files are stamped before they are read, so that an edit in between is seen the next time.
  const ledgerStamp = stampOf(folder, [LEDGER_FILE]);
  const { ending: how, entries } = await readHistoryOrEmpty(workspace, id);
  if (!how) return;
  const notes = entryNames(folder).filter((name) => noteKey(name));
  const notesStamp = stampOf(folder, notes);
  if (isOpen(await loadState(workspace, id))) return;
  const began = entries[0].at;
  return { id, how, began, at: entries[entries.length - 1].at, notes, notesStamp, ledgerStamp };
}

function isSame<T>(a: T[], b: T[]): boolean {
  return a.length === b.length && a.every((item, at) => item === b[at]);
}

/**
 * How much of the cache is checked. `recent` may miss an old plan that was reopened by hand.
 * `known` also misses a plan that was added by hand, and `sample` is like it, but checks some old
 * plans.
 */
export type Depth = "all" | "recent" | "known" | "sample";

/** Returns a test for whether to check the notes of the cached plan at an index. */
function chooseChecked(depth: Depth, cached: number): (at: number) => boolean {
  if (depth === "all" || cached <= RECENT) return () => true;
  if (depth !== "sample") return (at) => depth === "recent" && at < RECENT;
  const groups = Math.ceil(cached / SAMPLE);
  const group = Math.floor(Math.random() * groups);
  return (at) => at % groups === group;
}

/** Lists the plans that have ended, latest first, and all other folders that could hold a plan. */
export async function surveyPlans(
  workspace: Workspace,
  depth: Depth = "all",
): Promise<{ ended: EndedPlan[]; others: string[] }> {
  const { vault, state, config, env } = workspace;
  const caches = `${state}/ended`;
  const path = `${caches}/${await digest(vault)}.json`;
  const settings = JSON.stringify(config);
  const stored = readState(path, isCache);
  const cache = stored?.settings === settings ? stored : { features: [], plans: [] };
  const isKnown = (depth === "known" || depth === "sample") && cache.plans.length > RECENT;
  const features = isKnown
    ? cache.features
    : listFeatures(workspace, featureNames(workspace), cache.features);
  const unread = new Set(features.flatMap(({ ids }) => ids));
  const isChecked = chooseChecked(depth, cache.plans.length);
  const plans = cache.plans.filter(({ id, notes, notesStamp, ledgerStamp }, at) => {
    if (!unread.has(id)) return false;
    const hasStamp = (names: string[], stamp: number): boolean =>
      stampOf(`${vault}/${planFolder(id)}`, names) === stamp;
    if (isChecked(at) && !hasStamp(notes, notesStamp)) return false;
    return at >= RECENT || depth === "sample" || hasStamp([LEDGER_FILE], ledgerStamp);
  });
  for (const { id } of plans) unread.delete(id);
  const others: string[] = [];
  for (const id of unread) {
    const end = await endOf(workspace, id);
    if (end) plans.push(end);
    else others.push(id);
  }
  if (!isSame(plans, cache.plans) || (plans.length && !isSame(features, cache.features))) {
    // Times are in whole seconds, and a script can end two plans within one.
    plans.sort((a, b) => inOrder(b.at, a.at) || inOrder(b.began, a.began));
    const text = JSON.stringify({ settings, features, plans });
    await warnOnFailure(env, "Cannot cache the closed plans.", () => {
      Deno.mkdirSync(caches, { recursive: true });
      return withLock(caches, () => writeFile(path, text), 2);
    });
  }
  return { ended: plans, others };
}
