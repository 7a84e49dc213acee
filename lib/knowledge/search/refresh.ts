// Brings the index up to date with the notes. A folder is compared as a whole first, so that an
// unchanged vault costs one stat for each note and no rows.
import type { Warner } from "../../base/errors.ts";
import { remove } from "../../base/write.ts";
import { noteFolders } from "../../markdown/note_files.ts";
import type { DatabaseSync } from "node:sqlite";
import { dueMark } from "./cited_files.ts";
import type { FolderState, IndexOptions } from "./indexer.ts";
import { stampAt, stampsOf } from "./stamps.ts";

export interface RefreshOptions extends IndexOptions {
  /**
   * Trust a folder whose own time and names are the same. That sees what git and sync tools do,
   * since they replace files. For edits in place, it looks at the next `SAMPLE` notes in turn.
   */
  quick?: boolean;
}

const SAMPLE = 500;

/** The folders in which one of the next few notes has changed. */
function sampledChanges(database: DatabaseSync, root: string): Set<string> {
  const last = database.prepare("PRAGMA user_version").get()!.user_version as number;
  const select = database.prepare(
    "SELECT id, folder, name, stamp FROM notes WHERE id > ? ORDER BY id LIMIT ?",
  );
  const rows = select.all(last, SAMPLE) as {
    id: number;
    folder: string;
    name: string;
    stamp: string;
  }[];
  const next = rows.length < SAMPLE ? 0 : rows.at(-1)!.id;
  if (next !== last) database.exec(`PRAGMA user_version = ${next}`);
  const stamps = stampsOf(`${root}/`, rows.map(({ folder, name }) => folder + name));
  const changed = rows.filter(({ stamp }, at) => stamp !== stampAt(stamps, at));
  return new Set(changed.map(({ folder }) => folder));
}

export async function refresh(
  database: DatabaseSync,
  root: string,
  env: Warner,
  options: RefreshOptions,
): Promise<void> {
  const { cited, quick, deadline = Infinity } = options;
  if (cited) remove(dueMark(cited));
  const same = "SELECT 1 FROM folders WHERE folder = ? AND changed = ? AND names = ?";
  const hasSameNames = database.prepare(same);
  const hasSameStamps = database.prepare(`${same} AND stamps = ?`);
  const edited = quick ? sampledChanges(database, root) : undefined;
  const indexed = database.prepare("SELECT folder FROM folders").all();
  const gone = new Set(indexed.map(({ folder }) => folder as string));
  const outdated: FolderState[] = [];
  for (const { folder, names } of noteFolders(root, env)) {
    gone.delete(folder);
    if (Date.now() > deadline) continue;
    const changed = stampAt(stampsOf(`${root}/`, [folder]));
    const key = [folder, changed, names.join("/")];
    if (edited && !edited.has(folder) && hasSameNames.get(...key)) continue;
    const stamps = stampsOf(`${root}/${folder}`, names);
    if (!hasSameStamps.get(...key, stamps)) outdated.push({ folder, changed, names, stamps });
  }
  for (const folder of gone) {
    outdated.push({ folder, changed: "", names: [], stamps: new Float64Array() });
  }
  // What parses notes is loaded only when there is one to parse.
  if (outdated.length) {
    (await import("./indexer.ts")).indexFolders(database, root, outdated, options);
  }
}

/** Why each note that is not in the index was left out. */
export function skippedNotes(database: DatabaseSync): string[] {
  const rows = database.prepare("SELECT skipped FROM notes WHERE skipped IS NOT NULL").all();
  return rows.map(({ skipped }) => skipped as string);
}
