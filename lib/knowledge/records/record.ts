// One memory record: writing its text, and reading it whatever state it is in.
import { basename } from "@std/path/posix/basename";
import { unlessFailed, type Warner } from "../../base/errors.ts";
import { vaultPath } from "../../base/paths.ts";
import { readLenient, statOf } from "../../base/read.ts";
import { slugify } from "../../base/slug.ts";
import { inOrder, timestamp } from "../../base/text.ts";
import { formatFields } from "../../markdown/field_lines.ts";
import { fieldText, isSuperseded, noteTitle } from "../../markdown/frontmatter.ts";
import { protectFromFormatters } from "../../markdown/layout.ts";
import { notePaths } from "../../markdown/note_files.ts";
import { type Note, parseNote, titleOf } from "../../markdown/sections.ts";
import { PROJECTS, type RecordType, typeNamed } from "./layout.ts";

export type Fields = Record<string, string | string[] | undefined>;

/** What a record or a wiki page is written from. */
export interface Content {
  title: string;
  body: string;
  description?: string;
  agent?: string;
  /** The person whose work it came from. */
  author?: string;
  tags?: string[];
  /** The words in which it will be looked for. */
  aliases?: string[];
  /** Other frontmatter. */
  fields?: Fields;
}

export interface Draft extends Content {
  type: RecordType;
  /** The stem of the note of the session that saved it. */
  session?: string;
}

export interface MemoryRecord {
  /** From the vault. */
  path: string;
  stem: string;
  project: string;
  /** By its folder, since that is where it will be looked for. */
  type: RecordType;
  title: string;
  description: string;
  agent: string;
  created: string;
  superseded: boolean;
}

export function stemOf(path: string): string {
  return basename(path).replace(/\.md$/i, "");
}

export function noteText(fields: Fields, title: string, body: string): string {
  return `${formatFields(fields)}\n${
    protectFromFormatters(`# ${title}\n${body ? `\n${body}\n` : ""}`)
  }`;
}

export function recordText(draft: Draft, project: string, now: Date): string {
  const { type, description, session, agent, author, tags, aliases } = draft;
  const created_at = timestamp(now);
  const head = { created_at, type, description, project, session, agent, author, tags, aliases };
  return noteText({ ...head, ...draft.fields }, draft.title, draft.body);
}

/** `YYYY-MM-DD_<slug>`, then with the time, then with a counter: the first that is not taken. */
export function freeStem(title: string, now: Date, isTaken: (stem: string) => boolean): string {
  const [day, time] = timestamp(now).slice(0, -1).split("T");
  const base = `${day}_${slugify(title.replace(/^\d{4}-\d\d-\d\d(?!\d)(?=.*[\p{L}\p{N}])/u, ""))}`;
  const timed = `${base}_${time.replaceAll(":", "")}`;
  for (let tries = 0;; tries++) {
    const stem = [base, timed][tries] ?? `${timed}_${tries}`;
    if (!isTaken(stem)) return stem;
  }
}

/** When a note was made: by its frontmatter, else its name, else its file. */
function createdAt(stated: string, root: string, path: string): string {
  if (/^\d{4}-\d\d-(?:[01]\d|2[0-8])T[\d:]{8}Z$/.test(stated) && Date.parse(stated)) {
    return copyString(stated);
  }
  const dates = [stated.replace(/^(\S{10})[ T]([\d:.]+)$/, "$1T$2Z"), basename(path).slice(0, 10)]
    .filter((text) => /^\d{4}-\d\d-\d\d/.test(text)).map((text) => new Date(text));
  const valid = dates.find((date) => !isNaN(date.getTime()));
  return timestamp(valid ?? statOf(`${root}/${path}`)?.mtime ?? new Date(0));
}

/** Copies a substring, which would otherwise keep its whole note, and so the vault, in memory. */
function copyString(text: string): string {
  return text && JSON.parse(JSON.stringify(text));
}

const head = new Uint8Array(1024);
const decoder = new TextDecoder();

/** Fast path: parses only the frontmatter and title, if they are UTF-8 and within one short read. */
function parseHead(path: string): Note | undefined {
  // After an error the caller reads the whole file, and warns of the same error.
  const text = unlessFailed(() => {
    using file = Deno.openSync(path);
    return decoder.decode(head.subarray(0, file.readSync(head) ?? 0));
  }) ?? "";
  const start = /^---\r?\n[^]*?\n---\s*\n# .*\r?\n/.exec(text)?.[0];
  const note = start && !start.includes("\uFFFD") ? parseNote(start) : undefined;
  return note && titleOf(note) !== undefined ? note : undefined;
}

/** Reads a record. An unreadable note gets its file name as its title. */
export function readRecord(root: string, path: string, env: Warner): MemoryRecord {
  const note = parseHead(`${root}/${path}`) ?? parseNote(readLenient(`${root}/${path}`, env) ?? "");
  const [project, folder] = path.startsWith(`${PROJECTS}/`) ? path.split("/").slice(2) : [];
  const stem = stemOf(path);
  const field = (key: string): string => copyString(fieldText(note, key));
  return {
    path,
    stem,
    project: project ?? field("project"),
    type: typeNamed(folder ?? "") ?? typeNamed(fieldText(note, "type")) ?? "context",
    title: copyString(noteTitle(note, stem)),
    description: field("description"),
    agent: field("agent") || (project ? "" : path.split("/")[0]),
    created: createdAt(fieldText(note, "created_at") || fieldText(note, "date"), root, path),
    superseded: isSuperseded(note),
  };
}

/** Whether it is a project's index, or one that was set aside. */
export function isProjectIndex(path: string): boolean {
  return /^agent-notes\/projects\/[^/]+\/index\b[^/]*$/i.test(path);
}

/** The paths of the records below a folder of `root`, in order. */
export function recordPaths(root: string, folder: string, env: Warner): string[] {
  vaultPath(root, folder);
  return notePaths(root, env, folder).filter((path) => !isProjectIndex(path));
}

/** For sorting the latest first. */
export function newestFirst(a: MemoryRecord, b: MemoryRecord): number {
  return inOrder(b.created, a.created);
}

/** The records below a folder of `root`, the newest first. */
export function readRecords(root: string, folder: string, env: Warner): MemoryRecord[] {
  const paths = recordPaths(root, folder, env).reverse();
  return paths.map((path) => readRecord(root, path, env)).sort(newestFirst);
}
