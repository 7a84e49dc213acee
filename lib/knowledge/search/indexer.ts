// Writes the notes of changed folders to the index.
import type { DatabaseSync, SQLInputValue, StatementSync } from "node:sqlite";
import { remove } from "../../base/write.ts";
import { listName } from "./cited_files.ts";
import { readDocument } from "./document.ts";
import { citedBy } from "./note_citations.ts";
import { searchable } from "./terms.ts";

export interface Index {
  database: DatabaseSync;
  /** The folder whose notes it holds. */
  root: string;
  /** The folder for the lists of cited files. A throwaway index has none. */
  cited?: string;
}

export interface ChangedFolder {
  folder: string;
  /** The stamp of each note that it has now, by name. */
  notes: Map<string, string>;
  /** Its row in `folders`, unless it is gone. */
  row?: SQLInputValue[];
}

const BATCH = 2000;

/** After `deadline`, a time as from `Date.now`, the rest is left for the next search. */
export function indexFolders(
  { database, root, cited }: Index,
  folders: ChangedFolder[],
  deadline: number,
  progress?: (indexed: number) => void,
): void {
  const prepared = new Map<string, StatementSync>();
  const sql = (text: string): StatementSync =>
    prepared.getOrInsertComputed(text, () => database.prepare(text));
  const changedLists = new Set<string>();
  let indexed = 0;

  /** The lists go first, so that after a kill their notes are indexed again. */
  const commit = (): void => {
    for (const list of cited ? changedLists : []) {
      const lines = sql("SELECT line FROM citations WHERE list = ? ORDER BY id DESC").all(list);
      const text = lines.map(({ line }) => line).join("\n");
      if (text) Deno.writeTextFileSync(`${cited}/${list}`, text);
      else remove(`${cited}/${list}`);
    }
    changedLists.clear();
    database.exec("COMMIT");
  };
  const drop = (id: SQLInputValue): void => {
    sql("DELETE FROM words WHERE rowid = ?").run(id);
    sql("DELETE FROM notes WHERE id = ?").run(id);
    const dropped = sql("DELETE FROM citations WHERE id = ? RETURNING list").all(id);
    for (const { list } of dropped) changedLists.add(list as string);
  };
  const add = (folder: string, name: string, stamp: string): void => {
    let skipped: string | null = null;
    const document = readDocument(root, folder + name, { warn: (message) => skipped = message });
    const id = sql("INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?)")
      .run(folder, name, stamp, document?.facets ?? "", skipped).lastInsertRowid;
    if (!document) return;
    const { title, names, paragraphs } = document;
    sql("INSERT INTO words (rowid, title, names, body) VALUES (?, ?, ?, ?)")
      .run(id, searchable(title), searchable(names), searchable(paragraphs.join("\n")));
    for (const each of citedBy(folder + name, document)) {
      sql("INSERT INTO citations VALUES (?, ?, ?)")
        .run(id, listName(each.path), JSON.stringify(each));
      changedLists.add(listName(each.path));
    }
  };

  database.exec("BEGIN");
  for (const { folder, notes, row } of folders) {
    // An empty row has the folder looked at again, should time run out.
    sql("INSERT OR REPLACE INTO folders (folder) VALUES (?)").run(folder);
    for (const note of sql("SELECT id, name, stamp FROM notes WHERE folder = ?").all(folder)) {
      if (notes.get(note.name as string) === note.stamp) notes.delete(note.name as string);
      else drop(note.id);
    }
    for (const [name, stamp] of notes) {
      if (Date.now() > deadline) return commit();
      add(folder, name, stamp);
      indexed++;
      progress?.(indexed);
      if (indexed % BATCH) continue;
      commit();
      database.exec("BEGIN");
    }
    if (row) sql("INSERT OR REPLACE INTO folders VALUES (?, ?, ?, ?, ?)").run(...row);
    else sql("DELETE FROM folders WHERE folder = ?").run(folder);
  }
  commit();
}
