// The newest notes of some projects, without reading them all. A session's start waits for this, so
// it stands apart from the storage kinds, which load the code that writes.
import { inOrder } from "../../base/text.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import {
  type Counts,
  type IndexRow,
  type Latest,
  readIndex,
  total,
} from "../records/index_rows.ts";
import type { RecordType } from "../records/layout.ts";

/** How many of each type a brief wants. */
export const WANTED: [RecordType, number][] = [
  ["decision", 5],
  ["mistake", 5],
  ["feedback", 2],
  ["session", 4],
];

const ofType = (rows: IndexRow[], type: RecordType): IndexRow[] =>
  rows.filter((row) => row.type === type);

function hasWanted(rows: IndexRow[], counts: Counts): boolean {
  return WANTED.every(([type, most]) => ofType(rows, type).length >= Math.min(most, counts[type]));
}

function latestIndexed({ vault }: Workspace, projects: string[]): Latest {
  const indexes = projects.map((project) => readIndex(vault, project, hasWanted));
  const rows = indexes.flatMap(({ rows }) =>
    WANTED.flatMap(([type, wanted]) => ofType(rows, type).slice(0, wanted))
  );
  return {
    rows: rows.sort((a, b) => inOrder(b.day, a.day)),
    size: indexes.reduce((sum, { counts }) => sum + total(counts), 0),
  };
}

export async function latestNotes(workspace: Workspace, projects: string[]): Promise<Latest> {
  if (workspace.config.memory.storage !== "local") return latestIndexed(workspace, projects);
  return (await import("./local_storage.ts")).latestFiles(workspace, projects);
}
