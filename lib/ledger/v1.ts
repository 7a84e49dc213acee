// The hashes in version 1 receipts, which also depend on formatting. Where one is for a note as it
// is now, the ledger is read as if it held the present hash.
import { digest } from "../base/digest.ts";
import { normalized } from "../base/text.ts";
import { isRule } from "../markdown/table.ts";
import { wording } from "../markdown/wording.ts";
import { canonicalText, hashedText, tableRows } from "../plans/notes/content_hash.ts";
import type { Entry } from "./events.ts";
import { hasText, type Part } from "../plans/notes/parts.ts";
import type { Plan } from "../plans/state/plan.ts";
import { withoutStatus } from "../plans/notes/step_list.ts";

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

/**
 * The plan with present hashes in its ledger, for the old ones that are known to mean the same.
 * A pair that the ledger has recorded outlasts any formatting.
 */
export async function withPresentHashes(
  parsed: Plan,
  masterFacts: unknown,
  respell: (text: string) => string,
): Promise<Plan> {
  const { ledger, master, steps, dropped } = parsed;
  const notes = [
    { ...master, facts: masterFacts, parts: [] },
    ...[...steps, ...dropped].map((step) => ({ ...step, facts: step.repos })),
  ];
  const recorded = new Map(ledger.flatMap((entry) => Object.entries(entry.rehashed ?? {})));
  const found = new Map<string, string>();
  const texts = new Map<Entry, string>();
  for (const { key, planned, parts, hash, facts } of notes) {
    const own = ledger.filter((entry) => entry.v === 1 && "judged" in entry && entry.note === key);
    const [plan, log] = await Promise.all([
      firstPlanHash(planned, facts, respell),
      digest(respell(firstText(parts.filter((part) => part.kind === "log")))),
    ]);
    const present = new Set(firstText(planned).split("\n"));
    for (const entry of own) {
      const judged = "judged" in entry ? entry.judged : undefined;
      if (judged?.plan === plan) found.set(plan, hash.plan);
      if (judged?.log === log) found.set(log, hash.log);
      if (entry.kind !== "dispatch" || !entry.text) continue;
      const isWhole = await digest(respell(`${entry.text}\n${JSON.stringify(facts)}`)) ===
        entry.judged.plan;
      if (isWhole && isReformatted(entry.text, planned)) found.set(entry.judged.plan, hash.plan);
      const isSame =
        (recorded.get(entry.judged.plan) ?? found.get(entry.judged.plan)) === hash.plan;
      const gone = entry.text.split("\n").filter((line) => !present.has(line));
      texts.set(entry, isSame ? canonicalText(planned) : wordsIn(gone.join("\n")).join("\n"));
    }
  }
  const now = (hash: string): string => recorded.get(hash) ?? found.get(hash) ?? hash;
  const fresh = [...found].filter(([old, present]) => old !== present && !recorded.has(old));
  return {
    ...parsed,
    ledger: ledger.map((entry) => {
      if (!("judged" in entry) || !entry.judged) return entry;
      const judged = { plan: now(entry.judged.plan), log: now(entry.judged.log) };
      return { ...entry, judged, ...texts.has(entry) && { text: texts.get(entry) } };
    }),
    rehashed: fresh.length ? Object.fromEntries(fresh) : undefined,
  };
}
