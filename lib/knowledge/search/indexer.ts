// Writes the notes of changed folders to the index.
import type { DatabaseSync } from "node:sqlite";
import { remove } from "../../base/write.ts";
import { listName } from "./cited_files.ts";
import { readDocument, type SearchDocument } from "./document.ts";
import { citedBy } from "./note_citations.ts";
import { stampAt } from "./stamps.ts";
import { facet, searchable } from "./terms.ts";

export interface IndexOptions {
  /** The folder for the lists of cited files, if they are kept. */
  cited?: string;
  /** A time, as from `Date.now`, after which the rest is left for the next search. */
  deadline?: number;
  progress?(indexed: number): void;
}

/** A folder as it is now. One that is gone has no names. */
export interface FolderState {
  folder: string;
  /** The stamp of the folder itself. */
  changed: string;
  names: string[];
  subfolders: string[];
  stamps: Float64Array;
}

export type NoteRow = { id: number; folder: string; name: string; stamp: string };

const BATCH = 2000;

function facetsOf({ projects, types, tags, superseded, isCopy }: SearchDocument): string {
  // A note tagged `a/b` is also found by `a`.
  const nested = tags.flatMap((tag) =>
    tag.split("/").slice(0, 8).map((_, at, parts) => parts.slice(0, at + 1).join("/"))
  );
  return [
    ...projects.map((value) => facet("project", value)),
    ...types.map((value) => facet("type", value)),
    ...nested.map((value) => facet("tag", value)),
    superseded || isCopy ? facet("is", "hidden") : "",
  ].join("");
}

export function indexFolders(
  database: DatabaseSync,
  root: string,
  folders: FolderState[],
  { cited, deadline = Infinity, progress }: IndexOptions,
): void {
  const sql = (text: string): ReturnType<DatabaseSync["prepare"]> => database.prepare(text);
  const saveFolder = sql("INSERT OR REPLACE INTO folders VALUES (?, ?, ?, ?, ?)");
  const notesIn = sql("SELECT id, name, stamp FROM notes WHERE folder = ?");
  const addNote = sql(
    "INSERT INTO notes (folder, name, stamp, facets, skipped) VALUES (?, ?, ?, ?, ?)",
  );
  const addWords = sql("INSERT INTO words (rowid, title, names, body) VALUES (?, ?, ?, ?)");
  const addCitation = sql("INSERT INTO citations VALUES (?, ?, ?)");
  const dropCitations = sql("DELETE FROM citations WHERE id = ? RETURNING list");
  const linesOf = sql("SELECT line FROM citations WHERE list = ? ORDER BY id DESC");
  const drops = [sql("DELETE FROM words WHERE rowid = ?"), sql("DELETE FROM notes WHERE id = ?")];
  const changedLists = new Set<string>();
  let indexed = 0;

  /** The lists go first, so that after a kill their notes are indexed again. */
  const commit = (): void => {
    for (const list of cited ? changedLists : []) {
      const text = linesOf.all(list).map(({ line }) => line).join("\n");
      if (text) Deno.writeTextFileSync(`${cited}/${list}`, text);
      else remove(`${cited}/${list}`);
    }
    changedLists.clear();
    database.exec("COMMIT");
  };
  const add = (folder: string, name: string, stamp: string): void => {
    const path = folder + name;
    let skipped: string | null = null;
    const document = readDocument(root, path, { warn: (message) => skipped = message });
    const facets = document ? facetsOf(document) : "";
    const id = addNote.run(folder, name, stamp, facets, skipped).lastInsertRowid;
    if (document) {
      const { title, names, paragraphs } = document;
      addWords.run(id, searchable(title), searchable(names), searchable(paragraphs.join("\n")));
      for (const each of citedBy(path, document)) {
        addCitation.run(id, listName(each.path), JSON.stringify(each));
        changedLists.add(listName(each.path));
      }
    }
    if (++indexed % BATCH === 0) {
      commit();
      database.exec("BEGIN");
    }
    progress?.(indexed);
  };
  /** Gives false when time ran out. */
  const update = ({ folder, changed, names, subfolders, stamps }: FolderState): boolean => {
    const missing = new Map(names.map((name, at) => [name, at]));
    const outdated: number[] = [];
    saveFolder.run(folder, null, null, null, null);
    for (const row of notesIn.iterate(folder)) {
      const { id, name, stamp } = row as NoteRow;
      const at = missing.get(name);
      if (at !== undefined && stampAt(stamps, at) === stamp) missing.delete(name);
      else outdated.push(id);
    }
    for (const id of outdated) {
      for (const drop of drops) drop.run(id);
      for (const { list } of dropCitations.all(id)) changedLists.add(list as string);
    }
    for (const [name, at] of missing) {
      if (Date.now() > deadline) return false;
      add(folder, name, stampAt(stamps, at));
    }
    if (names.length) {
      saveFolder.run(folder, changed, JSON.stringify(subfolders), names.join("/"), stamps);
    } else sql("DELETE FROM folders WHERE folder = ?").run(folder);
    return true;
  };

  database.exec("BEGIN");
  for (const folder of folders) if (!update(folder)) break;
  commit();
}
