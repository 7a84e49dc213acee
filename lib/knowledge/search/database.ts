// The search index. It is only a cache of the notes, so any trouble with it ends in a new one.
import { digest } from "../../base/digest.ts";
import { explain, isExpected } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { entryNames, statOf } from "../../base/read.ts";
import { remove } from "../../base/write.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { DatabaseSync } from "node:sqlite";
import { citedFolder, INDEX_VERSION } from "./cited_files.ts";
import { TOKENIZER } from "./terms.ts";

/** `words` keeps its text. Without that, BM25 would count each edit of a note as one more note. */
const SCHEMA = `
  PRAGMA synchronous = OFF;
  PRAGMA temp_store = MEMORY;
  CREATE TABLE IF NOT EXISTS folders (
    folder TEXT PRIMARY KEY, changed TEXT, subfolders TEXT, names TEXT, stamps BLOB
  );
  CREATE TABLE IF NOT EXISTS notes (
    id INTEGER PRIMARY KEY, folder TEXT, name TEXT, stamp TEXT, facets TEXT, skipped TEXT
  );
  CREATE INDEX IF NOT EXISTS by_folder ON notes (folder);
  CREATE INDEX IF NOT EXISTS by_skipped ON notes (skipped) WHERE skipped IS NOT NULL;
  CREATE TABLE IF NOT EXISTS citations (id INTEGER, list TEXT, line TEXT);
  CREATE INDEX IF NOT EXISTS by_note ON citations (id);
  CREATE INDEX IF NOT EXISTS by_list ON citations (list);
  CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(title, names, body, tokenize = "${TOKENIZER}");`;

function isSqliteError(error: unknown): boolean {
  return (error as { code?: unknown })?.code === "ERR_SQLITE_ERROR";
}

/** `cited` is the folder for the lists of cited files. A throwaway index has none. */
type Action<T> = (database: DatabaseSync, cited?: string) => Promise<T>;

/** Runs `action` with the tables in place, then closes the database. */
async function withTables<T>(opened: DatabaseSync, action: Action<T>, cited?: string): Promise<T> {
  using database = opened;
  database.exec(SCHEMA);
  return await action(database, cited);
}

/**
 * Runs `action` on the index of `root`. A corrupt index is made anew. If it is busy for `seconds`
 * or cannot be written, `action` gets an empty one in memory.
 */
export async function withIndex<T>(
  workspace: Workspace,
  root: string,
  seconds: number,
  action: Action<T>,
): Promise<T> {
  const { state, env } = workspace;
  const folder = `${state}/search/${await digest(root)}`;
  const path = `${folder}/index-${INDEX_VERSION}.db`;
  const cited = citedFolder(workspace, root);
  /** It also clears away the index of another version. */
  const anew = (): Promise<T> => {
    for (const name of entryNames(folder)) remove(`${folder}/${name}`);
    remove(cited);
    Deno.mkdirSync(cited, { recursive: true });
    return withTables(new DatabaseSync(path), action, cited);
  };
  try {
    Deno.mkdirSync(folder, { recursive: true });
    return await withLock(folder, async () => {
      try {
        const isWhole = statOf(path) && statOf(cited);
        return await (isWhole ? withTables(new DatabaseSync(path), action, cited) : anew());
      } catch (error) {
        if (!isSqliteError(error)) throw error;
        return anew();
      }
    }, seconds);
  } catch (error) {
    if (!isExpected(error) && !isSqliteError(error)) throw error;
    env.warn(`Searching without the saved index. ${explain(error)}`);
    return withTables(new DatabaseSync(":memory:"), action);
  }
}
