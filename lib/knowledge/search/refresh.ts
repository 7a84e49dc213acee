// Brings the index up to date with the notes. A folder is compared as a whole first, so that an
// unchanged vault costs one stat for each note and no rows.
import type { DatabaseSync } from "node:sqlite";
import { unlessFailed, type Warner } from "../../base/errors.ts";
import { remove } from "../../base/write.ts";
import { noteFolders } from "../../markdown/note_files.ts";
import { dueMark } from "./cited_files.ts";
import type { ChangedFolder, Index } from "./indexer.ts";

export interface Pace {
  /** For a hook: stop indexing after `HURRY_MS`, and print no warnings. */
  hurry?: boolean;
  /**
   * Trust a folder whose own time is the same. That sees what git and sync tools do, since they
   * replace files. To see edits in place, one turn for each `NOTES_PER_TURN` notes trusts none.
   */
  quick?: boolean;
  progress?(indexed: number): void;
}

const HURRY_MS = 1500;
const NOTES_PER_TURN = 500;
/** How many numbers tell whether a file has changed. */
const STAMP_SIZE = 3;

/** For each file, its two times and its size. They stay numbers, as text for each would cost more than the stat. */
function stampsOf(folder: string, names: string[]): Float64Array {
  const stamps = new Float64Array(names.length * STAMP_SIZE);
  for (let at = 0; at < names.length; at++) {
    // After an error the reader meets the same one, and says why the note is skipped.
    const info = unlessFailed(() => Deno.statSync(folder + names[at]));
    if (!info) continue;
    const changed = info.mtime?.getTime() ?? 0;
    // Where times are in whole seconds, a note that is this new could change again unseen.
    const settled = changed % 1000 !== 0 || Math.abs(Date.now() - changed) > 2000;
    stamps[at * STAMP_SIZE] = settled ? changed : -Date.now();
    stamps[at * STAMP_SIZE + 1] = info.ctime?.getTime() ?? 0;
    stamps[at * STAMP_SIZE + 2] = info.size;
  }
  return stamps;
}

/** Counts a quick turn, and says whether it is the one that looks at every note. */
function isFullTurn(database: DatabaseSync): boolean {
  const last = database.prepare("PRAGMA user_version").get()!.user_version as number;
  const notes = database.prepare("SELECT count(*) AS n FROM notes").get()!.n as number;
  const turn = (last + 1) * NOTES_PER_TURN < notes ? last + 1 : 0;
  if (turn !== last) database.exec(`PRAGMA user_version = ${turn}`);
  return turn === 0;
}

export async function refresh(index: Index, env: Warner, pace: Pace): Promise<void> {
  const { database, root, cited } = index;
  const deadline = pace.hurry ? Date.now() + HURRY_MS : Infinity;
  if (cited) remove(dueMark(cited));
  const trustsFolders = pace.quick && !isFullTurn(database);
  const rows = database.prepare("SELECT folder, changed, subfolders FROM folders").all();
  const unseen = new Map(rows.map((row) => [row.folder as string, row]));
  // A folder is stamped before it is listed, so that a change in between is seen the next time.
  let changed = "";
  const knownSubfolders = (folder: string): string[] | undefined => {
    changed = stampsOf(`${root}/`, [folder]).join();
    const row = unseen.get(folder);
    if (!trustsFolders || row?.changed !== changed) return;
    unseen.delete(folder);
    return JSON.parse(row.subfolders as string);
  };
  const same = database.prepare(
    "SELECT 1 FROM folders WHERE (folder, changed, subfolders, names, stamps) = (?, ?, ?, ?, ?)",
  );
  const folders: ChangedFolder[] = [];
  for (const { folder, names, subfolders } of noteFolders(root, env, "", knownSubfolders)) {
    unseen.delete(folder);
    if (Date.now() > deadline) continue;
    const stamps = stampsOf(`${root}/${folder}`, names);
    const row = [folder, changed, JSON.stringify(subfolders), names.join("/"), stamps];
    if (same.get(...row)) continue;
    const stampAt = (at: number): string =>
      stamps.subarray(at * STAMP_SIZE, (at + 1) * STAMP_SIZE).join();
    folders.push({ folder, row, notes: new Map(names.map((name, at) => [name, stampAt(at)])) });
  }
  for (const folder of unseen.keys()) folders.push({ folder, notes: new Map() });
  if (!folders.length) return;
  // What parses notes is loaded only when there is one to parse.
  const { indexFolders } = await import("./indexer.ts");
  indexFolders(index, folders, deadline, pace.progress);
}
