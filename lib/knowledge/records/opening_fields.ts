// A body that is a whole note already, as when a file is piped in. Its fields join the new note's.
import { lineEnding, splitLines } from "../../base/text.ts";
import { type Field, fieldsIn, KEY } from "../../markdown/field_lines.ts";
import { fieldValues } from "../../markdown/frontmatter.ts";
import { frontmatterRange, type Note, parseNote } from "../../markdown/sections.ts";
import type { Fields } from "./record.ts";

/** vaultgate sets these itself, so a body's own are kept as `source_<key>`. */
const RESERVED =
  /^(?:created_at|updated_at|type|project|session|agent|author|supersedes|superseded_by)$/;

interface Opened {
  body: string;
  description?: string;
  tags: string[];
  aliases: string[];
  fields: Fields;
}

/** Obsidian has no nested properties, so a mapping becomes a list of its lines. */
function valueOf(note: Note, { key, lines }: Field): string | string[] {
  const below = lines.slice(1).map(({ text }) => text.trim()).filter(Boolean);
  if (/:\s*$/.test(lines[0].text) && KEY.test(below[0] ?? "")) return below;
  const values = fieldValues(note, key);
  return values.length === 1 && !below[0]?.startsWith("- ") ? values[0] : values;
}

/** The body without its frontmatter, and what that held. Prose between two rules is left as it is. */
export function splitOpeningFields(text: string): Opened {
  const note = parseNote(text);
  const stated = fieldsIn(note.frontmatter);
  const opening = note.frontmatter.find(({ text }) => text.trim());
  const keys = new Set(stated.map(({ key }) => key));
  const isFields = opening && stated[0]?.lines[0] === opening && keys.size === stated.length &&
    stated.every(({ key }) => /^[\p{L}_][\p{L}\p{N}_ -]*$/u.test(key));
  if (!isFields) return { body: text, tags: [], aliases: [], fields: {} };
  const lines = splitLines(text);
  const values = (...names: string[]): string[] => names.flatMap((key) => fieldValues(note, key));
  const others = stated.filter(({ key }) => !/^(?:tags?|alias(?:es)?|description)$/.test(key));
  return {
    body: lines.slice(frontmatterRange(lines)![1] + 1).join(lineEnding(text)).replace(/^\s*\n/, ""),
    description: values("description").join(" ") || undefined,
    tags: values("tags", "tag").flatMap((tag) => tag.split(/\s+(?=#)/)),
    aliases: values("aliases", "alias"),
    fields: Object.fromEntries(
      others.map((field) => [field.key.replace(RESERVED, "source_$&"), valueOf(note, field)]),
    ),
  };
}
