// Follows steps whose notes were renamed. The ledger is read with the present names, and notes are
// hashed with the original names, so that approvals survive a rename.
import { fold } from "../../base/text.ts";
import type { Entry } from "../../ledger/events.ts";
import { contentHash, plannedParts } from "../notes/content_hash.ts";
import { FINAL, MASTER, stepNumber } from "../notes/files.ts";
import type { Step } from "../state/plan.ts";
import { loadVersion1 } from "./histories.ts";

/** Each former key of a step, the earliest first, with its present one. */
export type Renames = Map<string, string>;

function keysIn(entry: Entry): string[] {
  const listed = entry.kind === "dispatch" && entry.steps || [];
  return [..."note" in entry && entry.note ? [entry.note] : [], ...listed.map(fold)];
}

/** The keys in the ledger that no note and no list has any more. */
export function vanishedKeys(ledger: Entry[], isKnown: (key: string) => boolean): string[] {
  return [...new Set(ledger.flatMap(keysIn))].filter((key) =>
    key !== MASTER && key !== FINAL && !isKnown(key)
  );
}

/** Whether the step's note, before any later `## Plan`, is what one of the entries judged. */
async function wasJudged(step: Step, own: Entry[]): Promise<boolean> {
  const [covers] = own.flatMap((entry) => "covers" in entry && entry.covers ? [entry.covers] : []);
  const planned = plannedParts(step.parts, covers);
  const judged = own.flatMap((entry) => "judged" in entry && entry.judged?.plan || []);
  const v1 = await loadVersion1(own);
  for (let end = planned.length; end > Math.max(0, planned.length - 20); end--) {
    const parts = planned.slice(0, end);
    if (judged.includes((await contentHash(parts, [], step.repos)).plan)) return true;
    if (v1 && judged.includes(await v1.firstPlanHash(parts, step.repos))) return true;
  }
  return false;
}

/**
 * Matches each vanished key to the step that it was renamed to. The new name must first appear in
 * the ledger after the old one last did. A step that was worked on is matched by its text, and any
 * other by its number.
 */
export async function findRenames(
  ledger: Entry[],
  vanished: string[],
  steps: Step[],
): Promise<Renames> {
  const renames: Renames = new Map();
  const used = ledger.map(keysIn);
  const lastUse = (key: string): number => used.findLastIndex((keys) => keys.includes(key));
  for (const key of vanished) {
    const own = ledger.filter((entry) => "judged" in entry && entry.note === key);
    const firstUse = (name: string): number => used.findIndex((keys) => keys.includes(name));
    const candidates = steps.filter((step) =>
      step.exists && (firstUse(step.key) < 0 || firstUse(step.key) > lastUse(key)) &&
      [...renames].every(([old, now]) => now !== step.key || lastUse(old) < firstUse(key))
    );
    const numbered = candidates.filter((step) => stepNumber(step.key) === stepNumber(key));
    for (const step of own.length ? new Set([...numbered, ...candidates]) : numbered) {
      if (own.length && !await wasJudged(step, own)) continue;
      renames.set(key, step.key);
      break;
    }
  }
  return renames;
}

/** Returns a function that replaces whole names in a text, ignoring case. */
function nameReplacer(names: Map<string, string>): (text: string) => string {
  if (!names.size) return (text) => text;
  const any = [...names.keys()].map((name) => RegExp.escape(name)).join("|");
  const pattern = new RegExp(`(?<![\\w-])(?:${any})(?![\\w-])`, "gi");
  return (text) => text.replace(pattern, (name) => names.get(fold(name)) ?? name);
}

export function toFirstNames(renames: Renames): (text: string) => string {
  return nameReplacer(new Map([...renames].reverse().map(([old, now]) => [now, old])));
}

export function underPresentNames(ledger: Entry[], renames: Renames): Entry[] {
  if (!renames.size) return ledger;
  const swap = nameReplacer(renames);
  return ledger.map((entry) => ({
    ...entry,
    ..."note" in entry && entry.note && { note: renames.get(entry.note) ?? entry.note },
    ...entry.kind === "committed" && { steps: entry.steps.map(swap) },
    ...entry.kind === "dispatch" &&
      {
        steps: entry.steps?.map(swap),
        text: entry.text && swap(entry.text),
        notes: entry.notes?.map(({ note, text }) => ({ note: swap(note), text: swap(text) })),
      },
  }));
}
