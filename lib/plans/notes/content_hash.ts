// The content that a verdict is about. It is hashed as words and code, which leaves out what
// people, editors and formatters change without meaning anything, and the statuses of steps.
import { digest } from "../../base/digest.ts";
import { normalized } from "../../base/text.ts";
import { unwrappedItems } from "../../markdown/lines.ts";
import { isRule, parseRow, parseTables } from "../../markdown/table.ts";
import { headingWords, wording } from "../../markdown/wording.ts";
import { hasText, isDefining, isRecord, type Part } from "./parts.ts";
import { statusColumn, withoutStatus } from "./step_list.ts";

/** Hashes of what a note asks for, and of what its executors reported. */
export interface ContentHash {
  plan: string;
  log: string;
}

/** The cells of each table row, by its line, without a step's status. */
export function tableRows(part: Part): Map<number, string> {
  const rows = new Map<number, string>();
  for (const table of parseTables(part.lines)) {
    const status = statusColumn(table);
    for (const { line } of [table.header, ...table.rows]) {
      const cells = parseRow(line).cells.filter((_, column) => column !== status);
      const texts = cells.map(({ text }) => text.replaceAll("\\|", "|"));
      while (texts.at(-1) === "") texts.pop();
      rows.set(line.index, texts.join("|"));
    }
  }
  return rows;
}

function partWording(part: Part): string[] {
  const rows = tableRows(part);
  const lines = unwrappedItems(part.lines).flatMap((line) => {
    if (line.code) return line;
    const text = line.text.replace(/^[\s>]*(?=\|)|^\s+$/, "");
    if (isRule({ ...line, text })) return [];
    // A quoted table is not among the part's own, and a formatter pads it all the same.
    const row = rows.get(line.index) ??
      (text.startsWith("|") && parseRow({ ...line, text }).cells.map(({ text }) => text).join("|"));
    if (row) return [`- ${row}`, "-"].map((text) => ({ text, code: false }));
    const single = text.replace(/\s+/g, " ").trim();
    return { text: withoutStatus(single) === single ? text : withoutStatus(single), code: false };
  });
  return wording(lines);
}

/** The parts' text in the form that is hashed, a sentence or so to a line. */
export function canonicalText(parts: Part[]): string {
  const lines = parts.filter((part) => hasText(part) || part.kind === "other").flatMap((part) => [
    ...part.heading ? [`## ${headingWords(part.heading)}`] : [],
    ...partWording(part),
  ]);
  return normalized(lines.join("\n"));
}

/** Drops line breaks, which formatters move, and link targets, which Obsidian rewrites on a rename. */
export function hashedText(text: string): string {
  return text.replace(/\[\[[^[\]]*\]\]/g, "[[]]").replace(/^## /gm, "").replaceAll("\n", " ");
}

/**
 * The parts that say what to do. `covers` lists the keys that the note had when an agent was first
 * dispatched on it, so a section that a person adds later is not among them.
 */
export function plannedParts(parts: Part[], covers: string[] | undefined): Part[] {
  const plain = (key: string): string => key.replace(/^.*(?=#\d+$)/s, headingWords);
  const covered = covers && new Set(covers.map(plain));
  return parts.filter((part) =>
    isDefining(part) || (!isRecord(part) && (covered?.has(plain(part.key)) ?? true))
  );
}

/**
 * `facts` is parsed content that may come from outside the parts, such as a step's repos. `respell`
 * puts back the names that steps had when they were first recorded.
 */
export async function contentHash(
  planned: Part[],
  parts: Part[],
  facts: unknown,
  respell = (text: string): string => text,
): Promise<ContentHash> {
  const logs = parts.filter((part) => part.kind === "log");
  const plan = digest(respell(`${hashedText(canonicalText(planned))}\n${JSON.stringify(facts)}`));
  const log = digest(respell(hashedText(canonicalText(logs))));
  return { plan: await plan, log: await log };
}

export function sameHash(a: ContentHash, b: ContentHash): boolean {
  return a.plan === b.plan && a.log === b.log;
}
