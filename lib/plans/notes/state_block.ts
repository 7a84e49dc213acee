// The block at the top of a plan's note in which vaultgate shows its state. It is only a display:
// no gate reads it, no approval covers it, and it is written afresh before any agent is dispatched.
import { lineEnding, splitLines } from "../../base/text.ts";
import { IGNORE_END, IGNORE_START, protectFromFormatters } from "../../markdown/layout.ts";
import { type Line, replaceLines } from "../../markdown/lines.ts";
import { type Note, parseNote, textOf } from "../../markdown/sections.ts";

const START = "<!-- vaultgate keeps this block up to date. Changes to it are overwritten. -->";
const END = "<!-- End of vaultgate's block. -->";

/** The block's lines. It ends above the first section, so it can never hide a part of the plan. */
export function stateBlock({ sections }: Note): Line[] {
  for (const { lines } of sections.slice(0, 2).filter(({ level }) => level <= 1)) {
    const lineOf = (mark: string): number =>
      lines.findIndex(({ text, code }) => !code && text.trimEnd() === mark);
    const start = lineOf(START);
    const block = start < 0 ? [] : lines.slice(start, lineOf(END) + 1);
    if (block.length && !block.slice(1).some(({ text }) => text.trimEnd() === START)) return block;
  }
  return [];
}

/** What the note's block says. */
export function stateShown(note: Note): string {
  return textOf(stateBlock(note).slice(1, -1));
}

/** The note's text without its block, and the blank lines below that. */
export function withoutStateBlock(text: string): string {
  const block = stateBlock(parseNote(text));
  if (!block.length) return text;
  const lines = splitLines(text);
  const removed = new Map<number, null>();
  const end = block.at(-1)!.index;
  for (let at = block[0].index; at <= end || lines[at] === ""; at++) removed.set(at, null);
  return replaceLines(text, removed);
}

/** The note's text with `shown` as its block: in place of the old one, or else under the title. */
export function withStateBlock(text: string, shown: string): string {
  const note = parseNote(text);
  const [lead, title] = note.sections;
  const lines = splitLines(text);
  const old = stateBlock(note);
  const above = title?.level === 1 && !textOf(lead.lines) ? title.index : lead.index;
  const first = old[0]?.index ?? Math.max(above, 0);
  // Formatter marks do not nest, and the title may already stand between some.
  const before = lines.slice(0, old[0]?.index ?? above + 1);
  const isMarked = before.lastIndexOf(IGNORE_START[0]) > before.lastIndexOf(IGNORE_END[1]);
  const block = [
    START,
    "",
    ...splitLines(isMarked ? shown : protectFromFormatters(shown)),
    "",
    END,
  ];
  const changes = new Map<number, string | null>();

  if (old.length) {
    for (let at = first; at <= old.at(-1)!.index; at++) changes.set(at, null);
  } else {
    if (above >= 0) block.unshift(lines[above], "");
    if (lines[above + 1]?.trim()) block.push("");
    if (above < 0) block.push(lines[0]);
  }
  return replaceLines(text, changes.set(first, block.join(lineEnding(text))));
}
