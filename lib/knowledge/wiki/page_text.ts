// The text of a new page, and of a page that is written again.
import { fold, timestamp } from "../../base/text.ts";
import { fieldValues, isSuperseded, withField, withItems } from "../../markdown/frontmatter.ts";
import { appendSection, parseNote } from "../../markdown/sections.ts";
import { splitTags } from "../records/clean.ts";
import { type Fields, noteText } from "../records/record.ts";
import type { Kind } from "./layout.ts";

export interface PageDraft {
  kind: Kind;
  title: string;
  body: string;
  tags?: string[];
  aliases?: string[];
  sources?: string[];
  /** Other frontmatter. A value that the page already has stays. */
  fields?: Fields;
}

export function newPage(draft: PageDraft, now: Date): string {
  const { kind, title, body, tags, aliases, sources, fields } = draft;
  const at = timestamp(now);
  const head = { created_at: at, updated_at: at, type: kind, tags, aliases, sources, ...fields };
  const text = noteText(head, title, body);
  const hasRelated = parseNote(text).sections
    .some(({ level, heading }) => level === 2 && fold(heading) === "related");
  return hasRelated ? text : appendSection(text, "Related", "");
}

/** The page with more values in a list. A list that has them all keeps its bytes. */
export function withValues(text: string, key: string, values: string[] = []): string {
  const stated = fieldValues(parseNote(text), key);
  const had = key === "tags" ? splitTags(stated) : stated;
  const known = new Set(had.map(fold));
  const added = values.filter((value) => !known.has(fold(value)));
  if (!added.length) return text;
  return withItems(text, key, added) ?? withField(text, key, [...had, ...added]);
}

/** The page with the draft's body as an update. Only frontmatter changes in place. */
export function extendedPage(old: string, draft: PageDraft, now: Date): string {
  let text = draft.body ? appendSection(old, `Update ${timestamp(now)}`, draft.body) : old;
  for (const key of ["tags", "aliases", "sources"] as const) {
    text = withValues(text, key, draft[key]);
  }
  const note = parseNote(old);
  // Search hides a superseded page, and would hide the new text with it.
  if (draft.body && isSuperseded(note)) text = withField(text, "superseded_by", "");
  for (const [key, value] of Object.entries(draft.fields ?? {})) {
    if (value?.length && !fieldValues(note, key).length) text = withField(text, key, value);
  }
  return text === old ? old : withField(text, "updated_at", timestamp(now));
}
