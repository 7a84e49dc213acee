// Which lines of frontmatter belong to which field. This needs no YAML parser, which is slow to load.
import { fold } from "../base/text.ts";
import type { Line } from "./lines.ts";
import type { Note } from "./sections.ts";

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
