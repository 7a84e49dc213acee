// Brings the index up to date with the notes. A folder is compared as a whole first, so that an
// unchanged vault costs one stat for each note and no rows.
import type { DatabaseSync } from "node:sqlite";
import type { Environment } from "../vault/environment.ts";
import { unlessMissing } from "../vault/failure.ts";
import { noteFolders } from "../vault/note_files.ts";
import { readLenient } from "../vault/read.ts";
import { documentOf, type SearchDocument } from "./document.ts";
import { searchable } from "./terms.ts";

export interface RefreshOptions {
  /** A time, as from `Date.now`, after which the rest is left for the next search. */
  deadline?: number;
  progress?(indexed: number): void;
}

const BATCH = 2000;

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

function stampOf(path: string): string {
  try {
    const info = unlessMissing(() => Deno.statSync(path));
    const changed = info?.mtime?.getTime() ?? 0;
    // Where times are in whole seconds, a note that is this new could change again unseen.
    const settled = changed % 1000 !== 0 || Math.abs(Date.now() - changed) > 2000;
    return settled ? `${changed} ${info?.ctime?.getTime()} ${info?.size}` : `new ${Date.now()}`;
  } catch (error) {
    if (!(error instanceof Deno.errors.PermissionDenied)) throw error;
    return "unreadable";
  }
}

export function refresh(
  database: DatabaseSync,
  root: string,
  env: Environment,
  options: RefreshOptions,
): void {
  const sql = (text: string): ReturnType<DatabaseSync["prepare"]> => database.prepare(text);
  const signatureOf = sql("SELECT signature FROM folders WHERE folder = ?");
  const sign = sql("INSERT OR REPLACE INTO folders VALUES (?, ?)");
  const notesIn = sql("SELECT id, name, stamp FROM notes WHERE folder = ?");
  const addNote = sql(
    "INSERT INTO notes (folder, name, stamp, facets, skipped) VALUES (?, ?, ?, ?, ?)",
  );
  const addWords = sql("INSERT INTO words (rowid, title, names, body) VALUES (?, ?, ?, ?)");
  const drops = [sql("DELETE FROM words WHERE rowid = ?"), sql("DELETE FROM notes WHERE id = ?")];
  let indexed = 0;

  const add = (folder: string, name: string, stamp: string): void => {
    let skipped: string | null = null;
    const text = readLenient(`${root}/${folder}${name}`, { warn: (message) => skipped = message });
    const document = text === undefined ? undefined : documentOf(folder + name, text);
    const id =
      addNote.run(folder, name, stamp, document ? facetsOf(document) : "", skipped).lastInsertRowid;
    if (document) {
      addWords.run(
        id,
        searchable(document.title),
        searchable(document.names),
        searchable(document.paragraphs.join("\n")),
      );
    }
    if (++indexed % BATCH === 0) database.exec("COMMIT; BEGIN");
    options.progress?.(indexed);
  };
  /** Gives false when time ran out. */
  const update = (folder: string, stamps: Map<string, string>, signature: string): boolean => {
    sign.run(folder, "");
    for (
      const { id, name, stamp } of notesIn.all(folder) as {
        id: number;
        name: string;
        stamp: string;
      }[]
    ) {
      if (stamps.get(name) === stamp) stamps.delete(name);
      else for (const drop of drops) drop.run(id);
    }
    for (const [name, stamp] of stamps) {
      if (Date.now() > (options.deadline ?? Infinity)) return false;
      add(folder, name, stamp);
    }
    sign.run(folder, signature);
    return true;
  };

  const gone = new Set(
    sql("SELECT folder FROM folders").all().map(({ folder }) => folder as string),
  );
  database.exec("BEGIN");
  let finished = true;
  for (const { folder, names } of noteFolders(root, env)) {
    gone.delete(folder);
    const stamps = names.map((name) => stampOf(`${root}/${folder}${name}`));
    const signature = `${names.join("/")}\n${stamps.join("/")}`;
    const same = signatureOf.get(folder)?.signature === signature;
    finished =
      (same || update(folder, new Map(names.map((name, at) => [name, stamps[at]])), signature)) &&
      Date.now() < (options.deadline ?? Infinity);
    if (!finished) break;
  }
  for (const folder of finished ? gone : []) {
    update(folder, new Map(), "");
    sql("DELETE FROM folders WHERE folder = ?").run(folder);
  }
  database.exec("COMMIT");
}

/** Why each note that is not in the index was left out. */
export function skippedNotes(database: DatabaseSync): string[] {
  return database.prepare("SELECT skipped FROM notes WHERE skipped IS NOT NULL").all().map((
    { skipped },
  ) => skipped as string);
}
