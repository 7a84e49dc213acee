// The structure of a Markdown note: frontmatter, fenced code and headed sections.
import { fold, lineEnding, splitLines } from "../base/text.ts";
import { insertItems, isFormatterMark, protectFromFormatters } from "./layout.ts";
import { type Line, markCode } from "./lines.ts";

export interface Section {
  /** 0 for the text before the first heading. */
  level: number;
  heading: string;
  /** The line of the heading. */
  index: number;
  lines: Line[];
}

export interface Note {
  /** The lines between the `---` marks. */
  frontmatter: Line[];
  sections: Section[];
  /** The fence that the note leaves unclosed, if any. */
  openFence?: string;
}

/** The lines of the opening and closing `---`. Blank lines may come first. */
export function frontmatterRange(lines: string[]): [number, number] | undefined {
  const start = lines.findIndex((line) => line.trim() !== "");
  if (lines[start]?.trimEnd() !== "---") return;
  const end = lines.findIndex((line, index) => index > start && line.trimEnd() === "---");
  return end < 0 ? undefined : [start, end];
}

function headingOf(line: Line): { level: number; heading: string } | undefined {
  const marks = line.code ? null : /^ {0,3}(#{1,6})(?:\s|$)/.exec(line.text);
  if (!marks) return;
  const heading = line.text.slice(marks[0].length).trim().replace(/\s#+$/, "").trimEnd();
  return { level: marks[1].length, heading };
}

/** Splits a note at every heading. The first section holds what comes before any. Formatter marks are left out. */
export function parseNote(text: string): Note {
  const texts = splitLines(text);
  const [start, end] = frontmatterRange(texts) ?? [-1, -1];
  const frontmatter = texts.slice(start + 1, Math.max(end, 0))
    .map((text, index) => ({ text, index: start + 1 + index, code: false }));
  const { lines, openFence } = markCode(texts.slice(end + 1), end + 1);
  const sections: Section[] = [{ level: 0, heading: "", index: end, lines: [] }];
  for (const line of lines) {
    const heading = headingOf(line);
    if (heading) sections.push({ ...heading, index: line.index, lines: [] });
    else if (!isFormatterMark(line)) sections[sections.length - 1].lines.push(line);
  }
  return { frontmatter, sections, openFence };
}

/** The lines that are not in an HTML comment of their own. */
export function withoutComments(lines: Line[]): Line[] {
  let open = false;
  return lines.filter(({ text, code }) => {
    const hidden = open || (!code && text.trimStart().startsWith("<!--"));
    open = hidden && !text.includes("-->");
    return !hidden;
  });
}

export function textOf(lines: Line[]): string {
  return lines.map((line) => line.text).join("\n").trim();
}

export function titleOf(note: Note): string | undefined {
  return note.sections.find((section) => section.level === 1)?.heading;
}

/** Text as a block quote, where its own headings and fences cannot shape the note around it. */
export function quote(text: string): string {
  return splitLines(text.trim()).map((line) => `> ${line}`.trimEnd()).join("\n");
}

/** Adds a `##` section at the end. Every byte already there stays, and so does the line ending. */
export function appendSection(text: string, heading: string, body: string): string {
  const { openFence } = parseNote(text);
  const ending = /[\r\n]$/.test(text) || !text ? "" : "\n";
  const gap = openFence ? `${openFence}\n\n` : /\n\r?\n$/.test(text.slice(-3)) ? "" : "\n";
  const section = protectFromFormatters(`## ${heading}\n${body && `\n${body}\n`}`);
  return text + splitLines(ending + gap + section).join(lineEnding(text));
}

/** Adds items at the end of the first `##` section of that name, which is made if there is none. */
export function addToSection(text: string, heading: string, items: string): string {
  const { sections, openFence } = parseNote(text);
  const section = sections.find((each) => each.level === 2 && fold(each.heading) === fold(heading));
  if (!section || (openFence && section === sections.at(-1))) {
    return appendSection(text, heading, items);
  }
  const last = section.lines.findLast((each) => each.text.trim());
  return insertItems(text, last?.index ?? section.index, splitLines(items));
}

/** Markdown without its HTML comments. A page hides those, so no person has seen them. */
export function withoutHiddenText(text: string): string {
  return text.replace(/<!--[^]*?(-->|$)/g, "");
}
