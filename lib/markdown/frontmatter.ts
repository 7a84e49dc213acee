// Reads the values of a note's frontmatter, as YAML.
import { extract } from "@std/front-matter/unstable-yaml";
import { asObject, isObject, type JsonObject } from "../base/json.ts";
import { fold, oneLine } from "../base/text.ts";
import { BLOCK_SCALAR, type Field, fieldsIn, KEY, quoteValue } from "./field_lines.ts";
import { type Note, textOf, titleOf } from "./sections.ts";

/** A line up to its value, then a value that is null or a template's placeholder. */
const NO_VALUE = /^([^:]{1,200}:|\s*-)\s+(?:null|~|\{\{.*\}\}|<%.*%>)\s*(?:#.*)?$/i;
/** The same, then a link or a tag without quotes, which YAML would take for a list or a comment. */
const BARE_TEXT = /^([^:]{1,200}:|\s*-)\s+(\[\[[^[\]]+\]\]|#[^\s#].*)$/;
/** A field's lines as YAML that says what a person who writes them in Obsidian means. */
function yamlOf({ lines }: Field): string {
  const texts = lines.map(({ text }) => text.replace(/^[\]}]/, " $&"));
  if (BLOCK_SCALAR.test(texts[0])) return texts.join("\n");
  const quoted = (_: string, lead: string, value: string): string => `${lead} ${quoteValue(value)}`;
  return texts.map((text, at) =>
    // A value that goes on below its key is more than its first line.
    at === 0 && textOf(lines.slice(1))
      ? text
      : text.replace(NO_VALUE, "$1").replace(BARE_TEXT, quoted)
  ).join("\n");
}

/** The failsafe schema keeps each value as text, so `007` and `1.10` are not turned into numbers. */
function parseYaml(fields: Field[]): JsonObject | undefined {
  const yaml = fields.map(yamlOf).join("\n")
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

/** A field that is not valid YAML is text. Each item is, if it is written as a list. */
function asWritten({ key, lines }: Field): JsonObject {
  const text = textOf(lines).replace(KEY, "").trim();
  const items = /^\[[^[\]]*\]?$/.test(text)
    ? text.replace(/^\[|\]$/g, "").split(",")
    : text.split(/^[ \t]*- /m);
  return { [key]: items.map((item) => oneLine(item).replace(/^(["'])(.*)\1$/, "$2")) };
}

/** The texts in a value, at any depth. `seen` stops aliases from repeating a value without end. */
function textsIn(value: unknown, seen = new Set<unknown>()): string[] {
  if (typeof value === "string") return value.trim() ? [value.trim()] : [];
  if (!value || seen.has(value)) return [];
  seen.add(value);
  return Object.values(value).flatMap((each) => textsIn(each, seen));
}

const parsed = new WeakMap<Note, Map<string, unknown>>();

/** Each field's value, by its folded key. A field that is not valid YAML spoils no other. */
function valuesOf(note: Note): Map<string, unknown> {
  return parsed.getOrInsertComputed(note, ({ frontmatter }) => {
    const fields = fieldsIn(frontmatter);
    const whole = fields.length ? parseYaml(fields) : {};
    const objects = whole
      ? [whole]
      : fields.filter(({ key }) => key).map((field) => parseYaml([field]) ?? asWritten(field));
    return new Map(
      objects.flatMap(Object.entries).reverse().map(([key, value]) => [fold(key), value]),
    );
  });
}

/** A field's values: one for a scalar, several for a list, none when it is absent or null. */
export function fieldValues(note: Note, key: string): string[] {
  const value = valuesOf(note).get(key);
  if (!Array.isArray(value)) return textsIn(value);
  // YAML reads the item `Dune: Part Two` as a mapping.
  return textsIn(value.map((item) => {
    const pairs = Object.entries(asObject(item));
    return pairs.length === 1 && typeof pairs[0][1] === "string" ? pairs[0].join(": ") : item;
  }));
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
  return [...valuesOf(note)].reverse().flatMap(([key, value]) =>
    without.includes(key) ? [] : textsIn(value)
  );
}
