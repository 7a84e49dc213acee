// Brings the index up to date with the notes. A folder is compared as a whole first, so that an
// unchanged vault costs one stat for each note and no rows.
import type { Environment } from "../../base/environment.ts";
import { isExpected } from "../../base/errors.ts";
import { readLenient } from "../../base/read.ts";
import { noteFolders } from "../../markdown/note_files.ts";
import type { DatabaseSync } from "node:sqlite";
import { documentOf, isSearched, type SearchDocument } from "./document.ts";
import { searchable } from "./terms.ts";

interface RefreshOptions {
  /** A time, as from `Date.now`, after which the rest is left for the next search. */
  deadline?: number;
  progress?(indexed: number): void;
}

const BATCH = 2000;
/** How many numbers tell whether a note has changed. */
const STAMP_SIZE = 3;

/** What a filter matches against, each on a line of its own. */
export function facet(kind: "project" | "type" | "tag" | "is", value: string): string {
  return `\n${kind}:${value}\n`;
}

function facetsOf({ projects, types, tags, superseded }: SearchDocument): string {
  // A note tagged `a/b` is also found by `a`.
  const nested = tags.flatMap((tag) =>
    tag.split("/").slice(0, 8).map((_, at, parts) => parts.slice(0, at + 1).join("/"))
  );
  return [
    ...projects.map((value) => facet("project", value)),
    ...types.map((value) => facet("type", value)),
    ...nested.map((value) => facet("tag", value)),
    superseded ? facet("is", "superseded") : "",
  ].join("");
}

/** For each note, its two times and its size. They stay numbers, as text for each would cost more than the stat. */
function stampsOf(folder: string, names: string[]): Float64Array {
  const stamps = new Float64Array(names.length * STAMP_SIZE);
  for (let at = 0; at < names.length; at++) {
    try {
      const { mtime, ctime, size } = Deno.statSync(folder + names[at]);
      const changed = mtime?.getTime() ?? 0;
      // Where times are in whole seconds, a note that is this new could change again unseen.
      const settled = changed % 1000 !== 0 || Math.abs(Date.now() - changed) > 2000;
      stamps[at * STAMP_SIZE] = settled ? changed : -Date.now();
      stamps[at * STAMP_SIZE + 1] = ctime?.getTime() ?? 0;
      stamps[at * STAMP_SIZE + 2] = size;
    } catch (error) {
      // The reader meets the same error, and says why the note is skipped.
      if (!isExpected(error)) throw error;
    }
  }
  return stamps;
}

export function refresh(
  database: DatabaseSync,
  root: string,
  env: Environment,
  options: RefreshOptions,
): void {
  const sql = (text: string): ReturnType<DatabaseSync["prepare"]> => database.prepare(text);
  const isUnchanged = sql("SELECT 1 FROM folders WHERE folder = ? AND names = ? AND stamps = ?");
  const saveFolder = sql("INSERT OR REPLACE INTO folders VALUES (?, ?, ?)");
  const notesIn = sql("SELECT id, name, stamp FROM notes WHERE folder = ?");
  const addNote = sql(
    "INSERT INTO notes (folder, name, stamp, facets, skipped) VALUES (?, ?, ?, ?, ?)",
  );
  const addWords = sql("INSERT INTO words (rowid, title, names, body) VALUES (?, ?, ?, ?)");
  const drops = [sql("DELETE FROM words WHERE rowid = ?"), sql("DELETE FROM notes WHERE id = ?")];
  const { deadline = Infinity } = options;
  let indexed = 0;

  const add = (folder: string, name: string, stamp: string): void => {
    let skipped: string | null = null;
    const text = isSearched(folder + name)
      ? readLenient(`${root}/${folder}${name}`, { warn: (message) => skipped = message })
      : undefined;
    const document = text === undefined ? undefined : documentOf(folder + name, text);
    const facets = document ? facetsOf(document) : "";
    const id = addNote.run(folder, name, stamp, facets, skipped).lastInsertRowid;
    if (document) {
      const { title, names, paragraphs } = document;
      addWords.run(id, searchable(title), searchable(names), searchable(paragraphs.join("\n")));
    }
    if (++indexed % BATCH === 0) database.exec("COMMIT; BEGIN");
    options.progress?.(indexed);
  };
  /** Gives false when time ran out. */
  const update = (folder: string, names: string[], stamps: Float64Array): boolean => {
    const stampAt = (at: number): string =>
      stamps.subarray(at * STAMP_SIZE, (at + 1) * STAMP_SIZE).join(" ");
    const missing = new Map(names.map((name, at) => [name, at]));
    const outdated: number[] = [];
    saveFolder.run(folder, null, null);
    for (const row of notesIn.iterate(folder)) {
      const { id, name, stamp } = row as { id: number; name: string; stamp: string };
      const at = missing.get(name);
      if (at !== undefined && stampAt(at) === stamp) missing.delete(name);
      else outdated.push(id);
    }
    for (const id of outdated) for (const drop of drops) drop.run(id);
    for (const [name, at] of missing) {
      if (Date.now() > deadline) return false;
      add(folder, name, stampAt(at));
    }
    saveFolder.run(folder, names.join("/"), stamps);
    return true;
  };

  const indexedFolders = sql("SELECT folder FROM folders").all();
  const gone = new Set(indexedFolders.map(({ folder }) => folder as string));
  database.exec("BEGIN");
  let finished = true;
  for (const { folder, names } of noteFolders(root, env)) {
    gone.delete(folder);
    const stamps = stampsOf(`${root}/${folder}`, names);
    const isCurrent = isUnchanged.get(folder, names.join("/"), stamps) !== undefined;
    finished = (isCurrent || update(folder, names, stamps)) && Date.now() < deadline;
    if (!finished) break;
  }
  for (const folder of finished ? gone : []) {
    update(folder, [], new Float64Array());
    sql("DELETE FROM folders WHERE folder = ?").run(folder);
  }
  database.exec("COMMIT");
}

/** Why each note that is not in the index was left out. */
export function skippedNotes(database: DatabaseSync): string[] {
  const rows = database.prepare("SELECT skipped FROM notes WHERE skipped IS NOT NULL").all();
  return rows.map(({ skipped }) => skipped as string);
}
