// Brings the index up to date with the notes. A folder is compared as a whole first, so that an
// unchanged vault costs one stat for each note and no rows.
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
   * replace files. For edits in place, it looks at the next `SAMPLE` notes in turn. Some drives keep
   * no time for a folder, so the turn that ends a round also lists every folder.
   */
  quick?: boolean;
  progress?(indexed: number): void;
}

const HURRY_MS = 1500;
const SAMPLE = 500;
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

function stampAt(stamps: Float64Array, at: number): string {
  return stamps.subarray(at * STAMP_SIZE, (at + 1) * STAMP_SIZE).join();
}

/** Looks at the next few notes, and gives the folders in which one of them has changed. */
function takeSample({ database, root }: Index): { edited: Set<unknown>; endsRound: boolean } {
  const last = database.prepare("PRAGMA user_version").get()!.user_version;
  const select = "SELECT id, folder, name, stamp FROM notes WHERE id > ? ORDER BY id LIMIT ?";
  const rows = database.prepare(select).all(last, SAMPLE);
  const next = rows[SAMPLE - 1]?.id ?? 0;
  if (next !== last) database.exec(`PRAGMA user_version = ${next}`);
  const stamps = stampsOf(`${root}/`, rows.map(({ folder, name }) => `${folder}${name}`));
  const changed = rows.filter(({ stamp }, at) => stamp !== stampAt(stamps, at));
  return { edited: new Set(changed.map(({ folder }) => folder)), endsRound: next === 0 };
}

export async function refresh(index: Index, env: Warner, pace: Pace): Promise<void> {
  const { database, root, cited } = index;
  const deadline = pace.hurry ? Date.now() + HURRY_MS : Infinity;
  if (cited) remove(dueMark(cited));
  const sample = pace.quick ? takeSample(index) : undefined;
  const isTrusted = (folder: string): boolean => sample?.edited.has(folder) === false;
  const rows = database.prepare("SELECT folder, changed, subfolders FROM folders").all();
  const unseen = new Map(rows.map((row) => [row.folder as string, row]));
  // A folder is stamped before it is listed, so that a change in between is seen the next time.
  let changed = "";
  const knownSubfolders = (folder: string): string[] | undefined => {
    changed = stampsOf(`${root}/`, [folder]).join();
    const row = unseen.get(folder);
    if (!isTrusted(folder) || sample?.endsRound || row?.changed !== changed) return;
    unseen.delete(folder);
    return JSON.parse(row.subfolders as string);
  };
  const same = "SELECT 1 FROM folders WHERE (folder, changed, subfolders, names) = (?, ?, ?, ?)";
  const hasSameNames = database.prepare(same);
  const hasSameStamps = database.prepare(`${same} AND stamps = ?`);
  const folders: ChangedFolder[] = [];
  for (const { folder, names, subfolders } of noteFolders(root, env, "", knownSubfolders)) {
    unseen.delete(folder);
    const listing = [folder, changed, JSON.stringify(subfolders), names.join("/")];
    if (Date.now() > deadline || (isTrusted(folder) && hasSameNames.get(...listing))) continue;
    const stamps = stampsOf(`${root}/${folder}`, names);
    if (hasSameStamps.get(...listing, stamps)) continue;
    const notes = new Map(names.map((name, at) => [name, stampAt(stamps, at)]));
    folders.push({ folder, notes, row: [...listing, stamps] });
  }
  for (const folder of unseen.keys()) folders.push({ folder, notes: new Map() });
  if (!folders.length) return;
  // What parses notes is loaded only when there is one to parse.
  const { indexFolders } = await import("./indexer.ts");
  indexFolders(index, folders, deadline, pace.progress);
}
