// Single frontmatter fields, read line by line. This works when the YAML around a field is
// invalid, and spares the hooks from loading a YAML parser.
import {
  frontmatterRange,
  type Line,
  type Note,
  parseNote,
  replaceLines,
  titleOf,
} from "./sections.ts";
import { fold, lineEnding, oneLine, splitLines } from "./text.ts";

function unquote(value: string): string {
  const quoted = /^"((?:[^"\\]|\\.)*)"|^'((?:[^']|'')*)'/.exec(value);
  if (!quoted) return value.split(/\s#/)[0].trim();
  const unescape = (_: string, code: string | undefined, character: string): string =>
    code ? String.fromCharCode(parseInt(code, 16)) : { n: "\n", t: "\t" }[character] ?? character;
  return quoted[1]?.replace(/\\(?:u([0-9a-f]{4})|(.))/gi, unescape) ??
    quoted[2].replaceAll("''", "'");
}

/** The line that sets a top-level key, in any letter case. */
export function fieldLine(note: Note, key: string): Line | undefined {
  return note.frontmatter.find(({ text }) =>
    // Most lines differ in their first letter, which is quicker to see.
    text[0]?.toLowerCase() === key[0] && text.includes(":") &&
    fold(text.slice(0, text.indexOf(":"))).trimEnd() === key
  );
}

/** The lines below a field that hold its value. Blank lines and comments are not among them. */
function continuation({ frontmatter }: Note, line: Line): Line[] {
  const rest = frontmatter.slice(frontmatter.indexOf(line) + 1);
  const end = rest.findIndex(({ text }) => /^[^\s#-]|^-\S/.test(text));
  const skipped = /:\s*[>|][+-]?\s*$/.test(line.text) ? /^(#|\s*$)/ : /^\s*(#|$)/;
  return (end < 0 ? rest : rest.slice(0, end)).filter(({ text }) => !skipped.test(text));
}

/** A field's values: one for a scalar, several for a list, none when it is absent or null. */
export function fieldValues(note: Note, key: string): string[] {
  const line = fieldLine(note, key);
  if (!line) return [];
  const first = line.text.slice(line.text.indexOf(":") + 1).trim().replace(/^#\s.*/s, "");
  const below = continuation(note, line).map(({ text }) => text.trim());
  if (/^[>|][+-]?$/.test(first)) return below.length ? [below.join(" ")] : [];
  const whole = [first, ...below].join(" ").trim();
  let values = [whole];
  if (!first && below[0]?.startsWith("-")) {
    values = below.join("\n").slice(1).split("\n-").map((item) => item.replaceAll("\n", " "));
  } else if (/^\[(?!\[)/.test(whole)) {
    values =
      whole.slice(1).replace(/\][^\]]*$/, "").match(/ *"(?:[^"\\]|\\.)*"| *'[^']*'|[^,]+/g) ?? [];
  }
  // A template's placeholder is no value.
  return values.map((value) => value.trim()).filter((value) =>
    !/^(null|~|\{\{.*\}\}|<%.*%>)$/i.test(value)
  )
    .map(unquote).filter(Boolean);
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

/** The text of every field but those in `without`, a value to a line, whatever its nesting. */
export function otherValues({ frontmatter }: Note, without: readonly string[]): string[] {
  let wanted = true;
  return frontmatter.flatMap(({ text }) => {
    const [lead, indent, key] = /^([\s-]*)(?:([^:"'[\s-][^:]{0,80}):(?:\s+|$))?/.exec(text)!;
    if (key && !indent) wanted = !without.includes(fold(key).trimEnd());
    const value = text.slice(lead.length).trim();
    return wanted && !/^(?:#|(?:null|~|[>|][+-]?)?$)/.test(value) ? unquote(value) : [];
  });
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
  const note = parseNote(text);
  const old = fieldLine(note, key);
  const line = `${key}: ${formatValue(value)}`;
  if (!old) return replaceLines(text, new Map([[end, line + eol + splitLines(text)[end]]]));
  const dropped = continuation(note, old);
  return replaceLines(
    text,
    new Map([[old.index, line], ...dropped.map(({ index }): [number, null] => [index, null])]),
  );
}

/** The note with more items in a list that has an item to a line, if the field is such a list. */
export function withItems(text: string, key: string, values: string[]): string | undefined {
  const note = parseNote(text);
  const field = fieldLine(note, key);
  const lines = field ? continuation(note, field) : [];
  const bullet = /^\s*- /.exec(lines[0]?.text ?? "")?.[0];
  if (!bullet || !/:\s*(#.*)?$/s.test(field!.text)) return;
  const last = lines.at(-1)!;
  const added = [last.text, ...values.map((value) => bullet + formatValue(value))];
  return replaceLines(text, new Map([[last.index, added.join(lineEnding(text))]]));
}
