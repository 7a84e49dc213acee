// Finds the lines of each frontmatter field, and edits one field at a time so that every other byte
// stays. This needs no YAML parser, which is slow to load.
import { fold, lineEnding, splitLines } from "../base/text.ts";
import { type Line, replaceLines } from "./lines.ts";
import { frontmatterRange, type Note, parseNote } from "./sections.ts";

/** A field's first line and the lines below it, up to the next field. */
export interface Field {
  key: string;
  lines: Line[];
}

export const KEY = /^(["']?)([^\s#:"'-][^:"']{0,200})\1\s*:/;
export const BLOCK_SCALAR = /:\s*[>|][+-]?\s*$/;

export function fieldsIn(frontmatter: Line[]): Field[] {
  const fields: Field[] = [];
  for (const line of frontmatter) {
    if (/^[^\s#\]}-]|^-\S/.test(line.text)) {
      fields.push({ key: fold(KEY.exec(line.text)?.[2] ?? "").trimEnd(), lines: [line] });
    } else fields.at(-1)?.lines.push(line);
  }
  return fields;
}

/** The lines that hold a top-level field, in any letter case, without blank lines and comments. */
export function fieldLines(note: Note, key: string): Line[] {
  const lines = fieldsIn(note.frontmatter).find((field) => field.key === key)?.lines ?? [];
  const skipped = BLOCK_SCALAR.test(lines[0]?.text) ? /^(#|\s*$)/ : /^\s*(#|$)/;
  return lines.filter(({ text }) => !skipped.test(text));
}

type FieldValue = string | string[];

/** A value that YAML reads back as the same text. Timestamps and dates stay bare, as Obsidian has them. */
function formatValue(value: string): string {
  const plain = /^(?:[A-Za-z][\w./@-]*(?: [\w./@-]+)*|\d{4}-\d\d-\d\d(?:_[\w-]*|T[\d:]{8}Z)?)$/
    .test(value);
  return plain && !/^(?:true|false|null|yes|no|on|off|y|n)$/i.test(value)
    ? value
    : quoteValue(value);
}

/** A field's lines. A list that would be too wide for a formatter has an item to a line. */
function formatField(key: string, value: FieldValue, eol = "\n"): string {
  if (!Array.isArray(value)) return `${key}: ${formatValue(value)}`;
  const items = value.map(quoteValue);
  const line = `${key}: [${items.join(", ")}]`;
  const width = line.replace(/[\u1100-\uffff]/g, "xx").length;
  return width < 80 ? line : [`${key}:`, ...items.map((item) => `  - ${item}`)].join(eol);
}

/** Formatters change the quotes of a text that has `\"`, so that is never written. */
export function quoteValue(text: string): string {
  if (text.includes('"') && !/['\\\p{C}\u2028\u2029]/u.test(text)) return `'${text}'`;
  return JSON.stringify(text).replace(/\\./g, (pair) => pair === '\\"' ? "\\x22" : pair).replace(
    /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** A frontmatter block. Empty fields are left out. */
export function formatFields(fields: Record<string, FieldValue | undefined>): string {
  const lines = Object.entries(fields).flatMap(([key, value]) =>
    value?.length ? `${formatField(key, value)}\n` : []
  );
  return `---\n${lines.join("")}---\n`;
}

/** The note with one field set. Every other byte stays, even where the YAML is invalid. */
export function withField(text: string, key: string, value: FieldValue): string {
  const eol = lineEnding(text);
  const end = frontmatterRange(splitLines(text))?.[1];
  if (end === undefined) return formatFields({ [key]: value }).replaceAll("\n", eol) + text;
  const [old, ...dropped] = fieldLines(parseNote(text), key);
  const line = formatField(key, value, eol);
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
