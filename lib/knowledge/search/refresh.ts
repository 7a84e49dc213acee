// Brings the index up to date with the notes. A folder is compared as a whole first, so that an
// unchanged vault costs one stat for each note and no rows.
import type { DatabaseSync } from "node:sqlite";
import type { Warner } from "../../base/errors.ts";
import { remove } from "../../base/write.ts";
import { noteFolders } from "../../markdown/note_files.ts";
import { dueMark } from "./cited_files.ts";
import type { FolderState, IndexOptions, NoteRow } from "./indexer.ts";
import { stampAt, stampsOf } from "./stamps.ts";

interface RefreshOptions extends IndexOptions {
  /**
   * Trust a folder whose own time is the same. That sees what git and sync tools do, since they
   * replace files. For edits in place, it looks at the next `SAMPLE` notes in turn. Some drives keep
   * no time for a folder, so the turn that ends a round also lists every folder.
   */
  quick?: boolean;
}

const SAMPLE = 500;

interface Sample {
  /** The folders in which one of the next few notes has changed. */
  edited: Set<string>;
  endsRound: boolean;
}

function nextSample(database: DatabaseSync, root: string): Sample {
  const last = database.prepare("PRAGMA user_version").get()!.user_version as number;
  const select = database.prepare(
    "SELECT id, folder, name, stamp FROM notes WHERE id > ? ORDER BY id LIMIT ?",
  );
  const rows = select.all(last, SAMPLE) as NoteRow[];
  const next = rows.length < SAMPLE ? 0 : rows.at(-1)!.id;
  if (next !== last) database.exec(`PRAGMA user_version = ${next}`);
  const stamps = stampsOf(`${root}/`, rows.map(({ folder, name }) => folder + name));
  const changed = rows.filter(({ stamp }, at) => stamp !== stampAt(stamps, at));
  return { edited: new Set(changed.map(({ folder }) => folder)), endsRound: next === 0 };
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
  const sample = quick ? nextSample(database, root) : undefined;
  const rows = database.prepare("SELECT folder, changed, subfolders FROM folders").all();
  const unseen = new Map(rows.map((row) => [row.folder as string, row]));
  const isTrusted = (folder: string): boolean => sample?.edited.has(folder) === false;
  // A folder is stamped before it is listed, so that a change in between is seen the next time.
  let changed = "";
  const known = (folder: string): string[] | undefined => {
    changed = stampAt(stampsOf(`${root}/`, [folder]));
    const row = unseen.get(folder);
    if (!isTrusted(folder) || sample?.endsRound || row?.changed !== changed) return;
    unseen.delete(folder);
    return JSON.parse(row.subfolders as string);
  };
  const outdated: FolderState[] = [];
  for (const listed of noteFolders(root, env, "", known)) {
    const { folder, names, subfolders } = listed;
    const hasSameFolders = unseen.get(folder)?.subfolders === JSON.stringify(subfolders);
    unseen.delete(folder);
    if (Date.now() > deadline) continue;
    const key = [folder, changed, names.join("/")];
    if (hasSameFolders && isTrusted(folder) && hasSameNames.get(...key)) continue;
    const stamps = stampsOf(`${root}/${folder}`, names);
    if (hasSameFolders && hasSameStamps.get(...key, stamps)) continue;
    outdated.push({ ...listed, changed, stamps });
  }
  for (const folder of unseen.keys()) {
    outdated.push({ folder, changed: "", names: [], subfolders: [], stamps: new Float64Array() });
  }
  // What parses notes is loaded only when there is one to parse.
  if (outdated.length) {
    (await import("./indexer.ts")).indexFolders(database, root, outdated, options);
  }
}
