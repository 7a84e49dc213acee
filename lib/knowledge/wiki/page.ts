// Reads wiki pages, whatever state they are in.
import { Refusal } from "../../base/errors.ts";
import { vaultPath } from "../../base/paths.ts";
import { readLenient } from "../../base/read.ts";
import { fold, oneLine } from "../../base/text.ts";
import { fieldText, fieldValues, noteTitle } from "../../markdown/frontmatter.ts";
import { notePaths } from "../../markdown/note_files.ts";
import { type Note, parseNote } from "../../markdown/sections.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { isStockHeading, WIKI } from "../records/layout.ts";
import { stemOf } from "../records/record.ts";
import { splitTags } from "../records/tags.ts";

/** Each kind of page, which is also its folder, and the word for one of them. */
const SINGULAR = {
  sources: "source",
  concepts: "concept",
  entities: "entity",
  synthesis: "synthesis",
  sessions: "session",
} as const;

export type Kind = keyof typeof SINGULAR;

export const KINDS = Object.keys(SINGULAR) as Kind[];

export function requireKind(word: string): Kind {
  const kind = KINDS.find((each) => each === fold(word) || SINGULAR[each] === fold(word));
  if (kind) return kind;
  throw new Refusal(`Unknown type "${word}". The types are ${Object.values(SINGULAR).join(", ")}.`);
}

export interface Page {
  /** From the vault. */
  path: string;
  /** By its folder. */
  kind: Kind;
  stem: string;
  title: string;
  aliases: string[];
  tags: string[];
  /** The day that it was last written, or empty if it does not say. */
  day: string;
  note: Note;
}

/** How a page starts when it was made only because a source names it. */
export const REFERENCED = "Referenced from source:";

export function parsePage(path: string, text: string): Page {
  const note = parseNote(text);
  const stem = stemOf(path);
  const dates = ["updated_at", "created_at", "date"].map((key) => fieldText(note, key));
  return {
    path,
    kind: path.slice(WIKI.length + 1).split("/")[0] as Kind,
    stem,
    title: noteTitle(note, stem),
    aliases: [...fieldValues(note, "aliases"), ...fieldValues(note, "alias")].map(oneLine),
    tags: splitTags(fieldValues(note, "tags")).map(oneLine),
    day: /\d{4}-\d\d-\d\d/.exec(dates.join(" "))?.[0] ?? "",
    note,
  };
}

/** Every page of those kinds, in order. An unreadable page is listed as empty. */
export function readPages({ vault, env }: Workspace, kinds: Kind[] = KINDS): Page[] {
  return kinds.flatMap((kind) => {
    vaultPath(vault, `${WIKI}/${kind}`);
    return notePaths(vault, env, `${WIKI}/${kind}/`);
  }).flatMap((path) => {
    if (!/[[\]|#^\\\p{Cc}]/u.test(path)) {
      return parsePage(path, readLenient(`${vault}/${path}`, env) ?? "");
    }
    env.warn(`Skipped "${path}": no link can hold that name. Rename it, without [ ] | # ^ or \\.`);
    return [];
  });
}

/** A page's prose by line, without its title, its code, or what vaultgate adds to it. */
export function proseOf({ note }: Page): string[] {
  const title = note.sections.find(({ level }) => level === 1);
  return note.sections.flatMap((section) => [
    section === title || isStockHeading(section.heading) ? "" : section.heading,
    ...section.lines.map(({ text, code }) =>
      code || text.startsWith(REFERENCED) || /^\s*[-*+] \[\[[^[\]]*\]\]\s*$/.test(text) ? "" : text
    ),
  ]);
}
