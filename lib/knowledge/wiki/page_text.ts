// The text of a new page, and of a page that is written again.
import { fold, inline, timestamp } from "../../base/text.ts";
import { fieldsIn, withField, withItems } from "../../markdown/field_lines.ts";
import { fieldText, fieldValues, isSuperseded } from "../../markdown/frontmatter.ts";
import { replaceLines } from "../../markdown/lines.ts";
import { appendSection, parseNote } from "../../markdown/sections.ts";
import { type Content, type Fields, noteText } from "../records/record.ts";
import { splitTags } from "../records/tags.ts";
import type { Kind } from "./page.ts";

/** The fields that gain values. In any other, a value that the page already has stays. */
const LISTS = ["tags", "aliases", "sources", "other_projects"];

export interface PageDraft extends Content {
  kind: Kind;
}

function fieldsOf({ tags, aliases, description, agent, author, fields }: Content): Fields {
  return { tags, aliases, description, agent, author, ...fields };
}

export function newPage(draft: PageDraft, now: Date): string {
  const head = { created_at: timestamp(now), updated_at: timestamp(now), type: draft.kind };
  const text = noteText({ ...head, ...fieldsOf(draft) }, draft.title, draft.body);
  const hasRelated = parseNote(text).sections
    .some(({ level, heading }) => level === 2 && fold(heading) === "related");
  return hasRelated ? text : appendSection(text, "Related", "");
}

/** The page with more values in a list. A list that has them all keeps its bytes. */
function withValues(text: string, key: string, values: string[]): string {
  const stated = fieldValues(parseNote(text), key);
  const had = key === "tags" ? splitTags(stated) : stated;
  const known = new Set(had.map(fold));
  const added = values.filter((value) => !known.has(fold(value)));
  if (!added.length) return text;
  return withItems(text, key, added) ?? withField(text, key, [...had, ...added]);
}

/** The page with the draft's body as an update. Only frontmatter changes in place. */
export function extendedPage(old: string, draft: Content, now: Date): string {
  const { author, body } = draft;
  const note = parseNote(old);
  const signature = author && author !== fieldText(note, "author")
    ? `\n\nBy ${inline(author)}.`
    : "";
  let text = body ? appendSection(old, `Update ${timestamp(now)}`, body + signature) : old;
  // Search hides a superseded page, and would hide the new text with it.
  if (body && isSuperseded(note)) text = withField(text, "superseded_by", "");
  // Whoever adds to a page did not write it.
  for (const [key, value] of Object.entries(fieldsOf({ ...draft, author: undefined }))) {
    if (!value?.length) continue;
    if (LISTS.includes(key)) text = withValues(text, key, [value].flat());
    else if (!fieldValues(note, key).length) text = withField(text, key, value);
  }
  return text === old ? old : withField(text, "updated_at", timestamp(now));
}

/**
 * A merge that keeps both sides of a page repeats each field that both changed, which is not valid
 * YAML. Lists are joined, a page keeps its latest date, and any other field its first value.
 */
export function withoutRepeatedFields(text: string): string {
  const fields = fieldsIn(parseNote(text).frontmatter);
  // To YAML, `URL` and `url` are two fields, and so are `dc:title` and `dc:creator`.
  const names = fields.map(({ lines }) => lines[0].text.split(/:(?:\s|$)/)[0]);
  const repeat = fields.find(({ key }, at) => key && names.indexOf(names[at]) < at);
  if (!repeat) return text;
  const { key, lines } = repeat;
  const values = fieldValues({ frontmatter: lines, sections: [] }, key);
  let rest = replaceLines(text, new Map(lines.map(({ index }) => [index, null])));
  if (key === "updated_at" && values[0] > fieldText(parseNote(rest), key)) {
    rest = withField(rest, key, values[0]);
  } else if (LISTS.includes(key)) rest = withValues(rest, key, values);
  return withoutRepeatedFields(rest);
}
