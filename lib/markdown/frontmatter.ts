// Reads frontmatter as YAML, and edits one field at a time so that every other byte stays.
import { extract } from "@std/front-matter/unstable-yaml";
import { isObject, type JsonObject } from "../base/json.ts";
import { fold, lineEnding, oneLine, splitLines } from "../base/text.ts";
import {
  frontmatterRange,
  type Line,
  type Note,
  parseNote,
  replaceLines,
  textOf,
  titleOf,
} from "./sections.ts";

/** A field's first line and the lines below it, up to the next field. */
interface Field {
  key: string;
  lines: Line[];
}

const KEY = /^(["']?)([^\s#:"'-][^:"']{0,200})\1\s*:/;
/** A line whose value is null, or a template's placeholder. */
const NO_VALUE = /^([^:]{1,200}:|\s*-)\s+(?:null|~|\{\{.*\}\}|<%.*%>)\s*(?:#.*)?$/i;

function fieldsIn(frontmatter: Line[]): Field[] {
  const fields: Field[] = [];
  for (const line of frontmatter) {
    if (/^[^\s#-]|^-\S/.test(line.text)) {
      fields.push({ key: fold(KEY.exec(line.text)?.[2] ?? "").trimEnd(), lines: [line] });
    } else fields.at(-1)?.lines.push(line);
  }
  return fields;
}

/** The failsafe schema keeps each value as text, so `007` and `1.10` are not turned into numbers. */
function parseYaml(lines: Line[]): JsonObject | undefined {
  const yaml = lines.map(({ text }) => text.replace(NO_VALUE, "$1")).join("\n")
    // `extract` takes quadratic time on a run of white space.
    .replace(/\s{200,}/g, (run) => run.slice(0, 100) + run.slice(-100));
  try {
    const { attrs } = extract(`---\n${yaml}\n---`, { schema: "failsafe" });
    return isObject(attrs) ? attrs : undefined;
  } catch {
    // The parser throws errors of several classes, and each means invalid YAML.
    return undefined;
  }
}

/** The texts in a value, at any depth. `seen` stops aliases from repeating a value without end. */
function textsIn(value: unknown, seen = new Set<unknown>()): string[] {
  if (typeof value === "string") return value.trim() ? [value.trim()] : [];
  if (!value || seen.has(value)) return [];
  seen.add(value);
  return Object.values(value).flatMap((each) => textsIn(each, seen));
}

const parsed = new WeakMap<Note, Map<string, string[]>>();

/** Each field's values, by its folded key. A field that is not YAML is text, and spoils no other. */
function valuesOf(note: Note): Map<string, string[]> {
  return parsed.getOrInsertComputed(note, ({ frontmatter }) => {
    const whole = frontmatter.length ? parseYaml(frontmatter) : {};
    const objects = whole
      ? [whole]
      : fieldsIn(frontmatter).map(({ key, lines }) =>
        parseYaml(lines) ?? { [key]: oneLine(textOf(lines).replace(KEY, "")) }
      );
    const entries = objects.flatMap(Object.entries).reverse();
    return new Map(entries.map(([key, value]) => [fold(key), textsIn(value)]));
  });
}

/** The lines that hold a top-level field, in any letter case, without blank lines and comments. */
export function fieldLines(note: Note, key: string): Line[] {
  const lines = fieldsIn(note.frontmatter).find((field) => field.key === key)?.lines ?? [];
  const skipped = /:\s*[>|][+-]?\s*$/.test(lines[0]?.text) ? /^(#|\s*$)/ : /^\s*(#|$)/;
  return lines.filter(({ text }) => !skipped.test(text));
}

/** A field's values: one for a scalar, several for a list, none when it is absent or null. */
export function fieldValues(note: Note, key: string): string[] {
  return valuesOf(note).get(key) ?? [];
}

/** A field as one line of text. Empty when it is absent. */
export function fieldText(note: Note, key: string): string {
  return oneLine(fieldValues(note, key).join(", "));
}

/** A note's title: its heading, else its `title` field, else `stem`. */
export function noteTitle(note: Note, stem: string): string {
  return oneLine(titleOf(note) ?? "") || fieldText(note, "title") || stem;
}

/** Whether a newer note corrects this one. */
export function isSuperseded(note: Note): boolean {
  return fieldText(note, "superseded_by") !== "";
}

/** The values of every field but those in `without`. */
export function otherValues(note: Note, without: readonly string[]): string[] {
  return [...valuesOf(note)].reverse().flatMap(([key, values]) =>
    without.includes(key) ? [] : values
  );
}

export type FieldValue = string | string[];

/** A value that YAML reads back as the same text. Timestamps and dates stay bare, as Obsidian has them. */
function formatValue(value: FieldValue): string {
  if (Array.isArray(value)) return `[${value.map(quoteValue).join(", ")}]`;
  const plain = /^(?:[A-Za-z][\w./@-]*(?: [\w./@-]+)*|\d{4}-\d\d-\d\d(?:_[\w-]*|T[\d:]{8}Z)?)$/
    .test(value);
  return plain && !/^(?:true|false|null|yes|no|on|off|y|n)$/i.test(value)
    ? value
    : quoteValue(value);
}

function quoteValue(text: string): string {
  return JSON.stringify(text).replace(
    /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** A frontmatter block. Empty fields are left out. */
export function formatFields(fields: Record<string, FieldValue | undefined>): string {
  const lines = Object.entries(fields).flatMap(([key, value]) =>
    value?.length ? `${key}: ${formatValue(value)}\n` : []
  );
  return `---\n${lines.join("")}---\n`;
}

/** The note with one field set. Every other byte stays, even where the YAML is invalid. */
export function withField(text: string, key: string, value: FieldValue): string {
  const eol = lineEnding(text);
  const end = frontmatterRange(splitLines(text))?.[1];
  if (end === undefined) return formatFields({ [key]: value }).replaceAll("\n", eol) + text;
  const [old, ...dropped] = fieldLines(parseNote(text), key);
  const line = `${key}: ${formatValue(value)}`;
  if (!old) return replaceLines(text, new Map([[end, line + eol + splitLines(text)[end]]]));

  return replaceLines(
    text,
    new Map([[old.index, line], ...dropped.map(({ index }): [number, null] => [index, null])]),
  );
}

/** The note with more items in a list that has an item to a line, if the field is such a list. */
export function withItems(text: string, key: string, values: string[]): string | undefined {
  const [field, ...lines] = fieldLines(parseNote(text), key);
  const bullet = /^\s*- /.exec(lines[0]?.text ?? "")?.[0];
  if (!bullet || !/:\s*(#.*)?$/s.test(field.text)) return;
  const last = lines.at(-1)!;
  const added = [last.text, ...values.map((value) => bullet + formatValue(value))];
  return replaceLines(text, new Map([[last.index, added.join(lineEnding(text))]]));
}
