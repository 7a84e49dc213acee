// The search index. It is only a cache of the notes, so any trouble with it ends in a new one.
import { digest } from "../../base/digest.ts";
import { explain, isExpected } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { remove } from "../../base/write.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { DatabaseSync } from "node:sqlite";
import { TOKENIZER } from "./terms.ts";

/** Raise it whenever the tables, or the way that text is prepared for them, change. */
const VERSION = 3;

const SCHEMA = `
  PRAGMA synchronous = OFF;
  PRAGMA temp_store = MEMORY;
  CREATE TABLE IF NOT EXISTS folders (folder TEXT PRIMARY KEY, names TEXT, stamps BLOB);
  CREATE TABLE IF NOT EXISTS notes (
    id INTEGER PRIMARY KEY, folder TEXT, name TEXT, stamp TEXT, facets TEXT, skipped TEXT
  );
  CREATE INDEX IF NOT EXISTS by_folder ON notes (folder);
  CREATE INDEX IF NOT EXISTS by_skipped ON notes (skipped) WHERE skipped IS NOT NULL;
  CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(
    title, names, body, content = '', contentless_delete = 1, tokenize = "${TOKENIZER}"
  );`;

function isSqliteError(error: unknown): boolean {
  return (error as { code?: unknown })?.code === "ERR_SQLITE_ERROR";
}

/** Runs `action` with the tables in place, then closes the database. */
function withTables<T>(opened: DatabaseSync, action: (database: DatabaseSync) => T): T {
  using database = opened;
  database.exec(SCHEMA);
  return action(database);
}

/**
 * Runs `action` on a throwaway index. A large vault's takes too much memory, so a file is tried
 * first. The file is unlinked at once, so that a kill leaves nothing behind.
 */
function withTemporaryIndex<T>(folder: string, action: (database: DatabaseSync) => T): T {
  const path = `${folder}/spare-${crypto.randomUUID()}.db`;
  try {
    Deno.writeTextFileSync(path, "");
    const database = new DatabaseSync(path);
    remove(path);
    database.exec("PRAGMA journal_mode = MEMORY");
    return withTables(database, action);
  } catch (error) {
    if (!isExpected(error) && !isSqliteError(error)) throw error;
    return withTables(new DatabaseSync(":memory:"), action);
  }
}

/**
 * Runs `action` on the index of `root`. A corrupt index is made anew. If it is busy for `seconds`
 * or cannot be written, `action` gets an empty one for this once.
 */
export async function withIndex<T>(
  { state, env }: Workspace,
  root: string,
  seconds: number,
  action: (database: DatabaseSync) => T,
): Promise<T> {
  const folder = `${state}/search/${await digest(root)}`;
  const path = `${folder}/index-${VERSION}.db`;
  try {
    Deno.mkdirSync(folder, { recursive: true });
    return await withLock(folder, () => {
      try {
        return withTables(new DatabaseSync(path), action);
      } catch (error) {
        if (!isSqliteError(error)) throw error;
        for (const file of [path, `${path}-journal`]) remove(file);
        return withTables(new DatabaseSync(path), action);
      }
    }, seconds);
  } catch (error) {
    if (!isExpected(error) && !isSqliteError(error)) throw error;
    env.warn(`Searching without the saved index. ${explain(error)}`);
    return withTemporaryIndex(folder, action);
  }
}
