// The entries of a session note, in the order that they happened: `## Log` with a line for each
// event, `## Update <time>` from `memory:add`, and `## Compaction <time>`.
import { oneLine, timestamp } from "../../base/text.ts";
import { insertItems } from "../../markdown/layout.ts";
import { appendSection, parseNote, quote, type Section, textOf } from "../../markdown/sections.ts";

const LOG = "Log";
const LINE_START = /^[-*+] \d{4}-\d\d-\d\d \d\d:\d\d /;

function lastEntry(sections: Section[]): Section | undefined {
  return sections.findLast(({ heading }) => /^(?:log$|(?:update|compaction) \d)/i.test(heading));
}

export function withEvents(text: string, events: string[], now: Date): string {
  const time = timestamp(now).slice(0, 16).replace("T", " ");
  const items = events.map((event) => `- ${time} ${event}`);
  const last = lastEntry(parseNote(text).sections);
  if (last?.heading !== LOG) return appendSection(text, LOG, items.join("\n"));
  return insertItems(
    text,
    last.lines.findLast(({ text }) => text.trim())?.index ?? last.index,
    items,
  );
}

/** It is quoted, so that its own headings do not shape the note. */
export function withSummary(text: string, summary: string, now: Date): string {
  return appendSection(text, `Compaction ${timestamp(now)}`, quote(summary));
}

export function withUpdate(text: string, title: string, body: string, now: Date): string {
  return appendSection(text, `Update ${timestamp(now)}`, body ? `${title}\n\n${body}` : title);
}

/** The last thing that the note says, on one line. */
export function lastEntryText(text: string): string {
  const { sections } = parseNote(text);
  const entry = lastEntry(sections) ?? sections.find(({ level }) => level === 1);
  const lines = entry?.lines.filter((line) => !line.text.startsWith("- [[")) ?? [];
  const start = entry?.heading === LOG
    ? lines.findLastIndex(({ text }) => LINE_START.test(text))
    : 0;
  return oneLine(
    textOf(lines.slice(Math.max(start, 0))).replace(LINE_START, "").replace(/^>/gm, ""),
  );
}
