// The rules for a version 1 ledger, which is never rewritten. It has no base, its approvals list no
// files, its snapshots leave out `.claude/`, and its hashes also depend on formatting.
import { digest } from "../base/digest.ts";
import { isWithin } from "../base/paths.ts";
import { statOf } from "../base/read.ts";
import { normalized } from "../base/text.ts";
import { isRule } from "../markdown/table.ts";
import { wording } from "../markdown/wording.ts";
import { readAfter } from "../plans/notes/after.ts";
import {
  canonicalText,
  type ContentHash,
  hashedText,
  tableRows,
} from "../plans/notes/content_hash.ts";
import { hasText, type Part } from "../plans/notes/parts.ts";
import { type ListedStep, withoutStatus } from "../plans/notes/step_list.ts";
import type { Entry } from "./events.ts";

function firstLines(part: Part): string[] {
  const rows = tableRows(part);
  return part.lines.filter((line) => !isRule(line)).map(({ text, index, code }) => {
    // Appending to a note closes a fence that was left open, so fence marks cannot count.
    if (code) return /^\s*(`+|~+)$/.test(text.trimEnd()) ? "" : text.trimEnd();
    return withoutStatus((rows.get(index) ?? text).replace(/\s+/g, " ").trim())
      .replace(/^(?:[-*+]|\d+[.)]) (?:\[.\] )?/, "- ").replace(/ ✅ \d{4}-\d\d-\d\d$/, "")
      .replace(/\[[xX]\]/g, "[ ]").replace(/ \^[\w-]+$/, "");
  }).filter(Boolean);
}

/** The text that version 1 hashed, and kept in a dispatch. */
function firstText(parts: Part[]): string {
  const lines = parts.filter((part) => hasText(part) || part.kind === "other").flatMap((part) => [
    ...part.heading ? [`## ${part.key.replace(/#\d+$/, "")}`] : [],
    ...firstLines(part),
  ]);
  return normalized(lines.join("\n"));
}

export function firstPlanHash(
  planned: Part[],
  facts: unknown,
  respell = (text: string): string => text,
): Promise<string> {
  return digest(respell(`${firstText(planned)}\n${JSON.stringify(facts)}`));
}

/** The wording of text that version 1 kept. It has lost its closing fences, so all reads as prose. */
function wordsIn(text: string): string[] {
  return wording(text.split("\n").map((text) => ({ text, code: false })));
}

/** Whether the parts are the kept text in another format. Their code must be there line for line. */
function isReformatted(kept: string, planned: Part[]): boolean {
  const lines = new Set(kept.split("\n"));
  const code = planned.flatMap((part) =>
    firstLines({ ...part, lines: part.lines.filter(({ code }) => code) })
  );
  const [before, after] = [kept, firstText(planned)].map((text) => wordsIn(text).join("\n"));
  return code.every((line) => lines.has(line)) && hashedText(before) === hashedText(after);
}

/** A note as it is now, with the parsed facts that its hash includes. */
interface HashedNote {
  key: string;
  planned: Part[];
  /** The parts that hold its executors' reports. */
  parts: Part[];
  hash: ContentHash;
  facts: unknown;
}

/**
 * The entries with present hashes, for the old ones that are known to mean the same. `rehashed` has
 * the new pairs, for the next entry to record. A recorded pair outlasts any formatting.
 */
export async function withPresentHashes(
  entries: Entry[],
  notes: HashedNote[],
  respell: (text: string) => string,
): Promise<{ entries: Entry[]; rehashed?: Record<string, string> }> {
  const recorded = new Map(entries.flatMap((entry) => Object.entries(entry.rehashed ?? {})));
  const found = new Map<string, string>();
  const presentHash = (hash: string): string => recorded.get(hash) ?? found.get(hash) ?? hash;
  const texts = new Map<Entry, string>();
  for (const { key, planned, parts, hash, facts } of notes) {
    const plan = await firstPlanHash(planned, facts, respell);
    const log = await digest(respell(firstText(parts.filter((part) => part.kind === "log"))));
    const present = new Set(firstText(planned).split("\n"));
    for (const entry of entries) {
      if (entry.v !== 1 || !("judged" in entry) || entry.note !== key) continue;
      if (entry.judged?.plan === plan) found.set(plan, hash.plan);
      if (entry.judged?.log === log) found.set(log, hash.log);
      if (entry.kind !== "dispatch" || !entry.text) continue;
      const isWhole = await digest(respell(`${entry.text}\n${JSON.stringify(facts)}`)) ===
        entry.judged.plan;
      if (isWhole && isReformatted(entry.text, planned)) found.set(entry.judged.plan, hash.plan);
      const isSame = presentHash(entry.judged.plan) === hash.plan;
      const gone = entry.text.split("\n").filter((line) => !present.has(line));
      texts.set(entry, isSame ? canonicalText(planned) : wordsIn(gone.join("\n")).join("\n"));
    }
  }
  const fresh = [...found].filter(([old, present]) => old !== present && !recorded.has(old));
  return {
    entries: entries.map((entry) => {
      if (!("judged" in entry) || !entry.judged) return entry;
      const judged = { plan: presentHash(entry.judged.plan), log: presentHash(entry.judged.log) };
      return { ...entry, judged, ...texts.has(entry) && { text: texts.get(entry) } };
    }),
    rehashed: fresh.length ? Object.fromEntries(fresh) : undefined,
  };
}

/**
 * The entries with the bases that they imply. The plan began at its first executor, or at its plan
 * review if that was in the same session. A worktree that is first seen in a report has no base.
 */
export function withBase(entries: Entry[]): Entry[] {
  const dispatches = entries.filter((entry) => entry.kind === "dispatch").filter(({ v }) =>
    v === 1
  );
  const first = dispatches.find(({ role }) => role === "executor") ?? dispatches.at(-1);
  const start = dispatches.findIndex(({ session }) => session === first?.session);
  const counted = new Set<Entry>(dispatches.slice(start));
  const seen = new Set<string>();
  return entries.flatMap((entry): Entry[] => {
    if (entry.kind !== "report" && !(entry.kind === "dispatch" && counted.has(entry))) {
      return [entry];
    }
    const added = Object.entries(entry.trees ?? {}).filter(([key]) => !seen.has(key));
    for (const [key] of added) seen.add(key);
    if (entry.kind === "report" || !added.length) return [entry];
    const { v, at, prev, sum } = entry;
    return [
      { kind: "base", origin: "", trees: Object.fromEntries(added), v, at, prev, sum },
      entry,
    ];
  });
}

/** The steps without an `After` column that cannot be read. It meant nothing then, so it may hold prose. */
export function withoutProseOrder(steps: ListedStep[]): ListedStep[] {
  if (!readAfter(steps).problems.length) return steps;
  return steps.map((step) => ({ ...step, after: undefined }));
}

/** Whether a file is in `.claude/` and older than a snapshot, which then lacks it without its being new. */
export function predatesSnapshot(repoFolder: string, file: string, takenAt: string): boolean {
  const isNewer = Number(statOf(file)?.mtime) > Date.parse(takenAt) + 1000;
  return !isNewer && isWithin(`${repoFolder}/.claude`, file);
}
