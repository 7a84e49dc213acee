// The list items under `## Next`, and the edits that add and remove one.
import { fold, inline, oneLine, splitLines } from "../../base/text.ts";
import { insertItems } from "../../markdown/layout.ts";
import { type Line, replaceLines } from "../../markdown/lines.ts";
import {
  appendSection,
  parseNote,
  type Section,
  withoutComments,
} from "../../markdown/sections.ts";

const ITEM = /^([ \t]*)([-*+•]|\d{1,9}[.)])[ \t\u00a0]+(?:\[([xX]|[^\]\w]?)\](?:\s+|$))?(.*)$/s;
const RULE = /^\s*([-*_])(?:\s*\1){2,}\s*$/;
/** A box that says done or cancelled. Any other, such as `[/]`, is still open. */
const CLOSED = /^[x✓✔-]$/i;

export interface TaskItem {
  /** Without its bullet and its box, and with the lines that it wraps onto. */
  text: string;
  /** How many items it is nested in. */
  depth: number;
  open: boolean;
  indent: string;
  bullet: string;
  /** Its own line, then everything nested in it. */
  lines: Line[];
}

/** The note's sections. A heading inside a comment starts none. */
function shownSections(text: string): Section[] {
  const [lead, ...rest] = parseNote(text).sections;
  const texts = splitLines(text);
  const headings = rest.map(({ index }): Line => ({ text: texts[index], index, code: false }));
  const below = rest.flatMap(({ lines }, at) => [headings[at], ...lines]);
  const shown = visible([...lead.lines, ...below]);
  const sections = [lead];
  for (const [at, section] of rest.entries()) {
    if (shown.has(headings[at])) sections.push(section);
    else for (const line of [headings[at], ...section.lines]) sections.at(-1)!.lines.push(line);
  }
  return sections;
}

/** Each `Next` section with its subsections. Another level of heading will do if no `##` is there. */
function nextSections(text: string): Section[] {
  const sections = shownSections(text);
  const named = sections.filter(({ heading }) =>
    fold(heading).match(/[\p{L}\p{N}]+/gu)?.join(" ") === "next"
  );
  const preferred = named.filter(({ level }) => level === 2);
  const starts = new Set(preferred.length ? preferred : named);
  let openLevel = Infinity;
  return sections.filter((section) => {
    if (section.level > openLevel) return true;
    openLevel = starts.has(section) ? Math.max(section.level, 2) : Infinity;
    return starts.has(section);
  });
}

/** The lines that are in neither an HTML comment nor one of Obsidian's. */
function visible(lines: Line[]): Set<Line> {
  let open = false;
  const shown = withoutComments(lines).filter(({ text, code }) => {
    const hidden = open || (!code && text.trimStart().startsWith("%%"));
    if (hidden && text.split("%%").length % 2 === 0) open = !open;
    return !hidden;
  });
  return new Set(shown);
}

const widthOf = (text: string): number => /^[ \t]*/.exec(text)![0].replaceAll("\t", "    ").length;

function itemsOf({ lines }: Section): TaskItem[] {
  const shown = visible(lines);
  const items: TaskItem[] = [];
  const parents: TaskItem[] = [];
  let blanks: Line[] = [];
  let wrapping: TaskItem | undefined;
  let inCode = false;
  for (const line of lines) {
    if (!line.text.trim()) {
      blanks.push(line);
      wrapping = undefined;
      continue;
    }
    // Code belongs wherever its opening fence does, and the rest of a sentence with its start.
    const continues = line.code ? inCode : wrapping && /^\p{Ll}/u.test(line.text);
    const width = widthOf(line.text);
    while (!continues && parents.length && width < widthOf(parents.at(-1)!.indent) + 2) {
      parents.pop();
    }
    inCode = line.code;
    for (const item of parents) for (const each of [...blanks, line]) item.lines.push(each);
    blanks = [];
    const prose = !line.code && shown.has(line) && !RULE.test(line.text);
    const match = prose ? ITEM.exec(line.text) : null;
    if (match) {
      const [, indent, bullet, box, text] = match;
      // A plain bullet below a finished task is a detail of it.
      const open = box === undefined ? parents.at(-1)?.open ?? true : !CLOSED.test(box);
      wrapping = {
        text: oneLine(text),
        depth: parents.length,
        open,
        indent,
        bullet,
        lines: [line],
      };
      items.push(wrapping);
      parents.push(wrapping);
    } else if (prose && wrapping && wrapping === parents.at(-1)) {
      wrapping.text += ` ${oneLine(line.text)}`;
    } else wrapping = undefined;
  }
  return items;
}

export function hasNextSection(text: string): boolean {
  return nextSections(text).length > 0;
}

export function openItems(text: string): TaskItem[] {
  return nextSections(text).flatMap(itemsOf).filter((item) => item.open && item.text);
}

/** The list with a task after the last one directly under `## Next`, in the same style. */
export function withTask(text: string, task: string): string {
  const [section] = nextSections(text);
  // Below a fence that is never closed, the task would be code.
  if (!section || (parseNote(text).openFence && section.lines.at(-1)?.code)) {
    return appendSection(text, "Next", `- [ ] ${task}`);
  }
  const last = itemsOf(section).findLast(({ depth }) => depth === 0);
  const bullet = last?.bullet.replace(/\d+/, (number) => String(Number(number) + 1)) ?? "-";
  const at = last?.lines.at(-1)?.index ?? section.index;
  return insertItems(text, at, [`${last?.indent ?? ""}${bullet} [ ] ${task}`]);
}

export function withoutItem(text: string, { lines }: TaskItem): string {
  const all = splitLines(text);
  const before = lines[0].index - 1;
  const after = lines.at(-1)!.index + 1;
  // An item that stood alone takes one of the blank lines around it along.
  const gap = all[before] === "" && all[after] === "" ? [before] : [];
  const removed = [...gap, ...lines.map(({ index }) => index)];
  return replaceLines(text, new Map(removed.map((index) => [index, null])));
}

/** The item as an entry of `tasks-done.md`, with what was nested in it. */
export function doneEntry(
  { indent, lines: [first, ...nested] }: TaskItem,
  day: string,
  by?: string,
): string[] {
  const signature = by ? ` (by ${inline(by)})` : "";
  return [
    `- [x] ${day}: ${ITEM.exec(first.text)![4]}${signature}`,
    ...nested.map(({ text }) => text.startsWith(indent) ? text.slice(indent.length) : text),
  ];
}
