// The content that a verdict is about. It is hashed in a form that leaves out what people and
// editors change without meaning anything: line endings, padding, ticks and status cells.
import { digest } from "../base/digest.ts";
import { normalized } from "../base/text.ts";
import { isRule, parseRow, parseTables } from "../markdown/table.ts";
import type { ContentHash } from "./ledger.ts";
import { hasText, isDefining, isRecord, type Part } from "./parts.ts";
import { statusColumn, withoutStatus } from "./step_list.ts";

function canonicalLines(part: Part): string[] {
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
  return part.lines.filter((line) => !isRule(line)).map(({ text, index, code }) => {
    // Appending to a note closes a fence that was left open, so fence marks cannot count.
    if (code) return /^\s*(`+|~+)$/.test(text.trimEnd()) ? "" : text.trimEnd();
    return withoutStatus((rows.get(index) ?? text).replace(/\s+/g, " ").trim())
      .replace(/^(?:[-*+]|\d+[.)]) (?:\[.\] )?/, "- ").replace(/ ✅ \d{4}-\d\d-\d\d$/, "")
      .replace(/\[[xX]\]/g, "[ ]").replace(/ \^[\w-]+$/, "");
  }).filter(Boolean);
}

/** The parts' text in the form that is hashed. */
export function canonical(parts: Part[]): string {
  const lines = parts.filter((part) => hasText(part) || part.kind === "other").flatMap((part) => [
    ...part.heading ? [`## ${part.key.replace(/#\d+$/, "")}`] : [],
    ...canonicalLines(part),
  ]);
  return normalized(lines.join("\n"));
}

/**
 * The parts that say what to do. `covers` lists the keys that the note had when an agent was first
 * dispatched on it, so a section that a person adds later is not among them.
 */
export function plannedParts(parts: Part[], covers: string[] | undefined): Part[] {
  const covered = covers && new Set(covers);
  return parts.filter((part) =>
    isDefining(part) || (!isRecord(part) && (covered?.has(part.key) ?? true))
  );
}

/** `facts` is parsed content that may come from outside the parts, such as a step's repos. */
export async function contentHash(
  planned: Part[],
  parts: Part[],
  facts: unknown,
): Promise<ContentHash> {
  const [plan, log] = await Promise.all([
    digest(`${canonical(planned)}\n${JSON.stringify(facts)}`),
    digest(canonical(parts.filter((part) => part.kind === "log"))),
  ]);
  return { plan, log };
}

export function sameHash(a: ContentHash, b: ContentHash): boolean {
  return a.plan === b.plan && a.log === b.log;
}
