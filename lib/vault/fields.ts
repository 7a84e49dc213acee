// Single frontmatter fields, read line by line. This works when the YAML around a field is
// invalid, and spares the hooks from loading a YAML parser.
import type { Line, Note } from "./sections.ts";
import { fold } from "./text.ts";

function unquote(value: string): string {
  const quoted = /^"((?:[^"\\]|\\.)*)"|^'((?:[^']|'')*)'/.exec(value);
  if (!quoted) return value.split(/\s#/)[0].trim();
  return quoted[1]?.replace(/\\(["\\/])/g, "$1") ?? quoted[2].replaceAll("''", "'");
}

/** The line that sets a top-level key, in any letter case. */
export function fieldLine(note: Note, key: string): Line | undefined {
  return note.frontmatter.find(({ text }) =>
    text.includes(":") && fold(text.slice(0, text.indexOf(":"))).trimEnd() === key
  );
}

/** A field's values: one for a scalar, several for a list, none when it is absent or null. */
export function fieldValues(note: Note, key: string): string[] {
  const line = fieldLine(note, key);
  if (!line) return [];
  const inline = line.text.slice(line.text.indexOf(":") + 1).trim();
  const values = /^\[(?!\[)/.test(inline)
    ? inline.slice(1, inline.lastIndexOf("]")).split(",")
    : [inline];
  for (const { text } of inline ? [] : note.frontmatter.slice(note.frontmatter.indexOf(line) + 1)) {
    const item = /^\s*-\s(.*)$/.exec(text);
    if (item) values.push(item[1]);
    else if (text.trim()) break;
  }
  return values.map((value) => value.trim()).filter((value) => !/^(null|~)$/i.test(value))
    .map(unquote).filter(Boolean);
}
