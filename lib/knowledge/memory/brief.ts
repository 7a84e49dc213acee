// What a new session is told from memory. It reads the top of a few indexes, and never the vault.
import { readLenient, statOf } from "../../base/read.ts";
import { clip, count, inOrder } from "../../base/text.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import {
  countRows,
  type Counts,
  type IndexRow,
  type Latest,
  readIndex,
  total,
} from "../records/index_rows.ts";
import { memoryRoot, type RecordType } from "../records/layout.ts";
import { projectsHere } from "../records/project.ts";
import { vaultIndexPath } from "../records/vault_files.ts";
import { lastEntryText } from "./session_log.ts";

const LINE_LENGTH = 300;

const SEARCH = 'Search with `vaultgate memory:search "QUESTION"`.';

/** How many of each type a brief wants. */
const WANTED = new Map<RecordType, number>([["decision", 5], ["mistake", 5], ["feedback", 2], [
  "session",
  4,
]]);

/** The first rows of each wanted type, each with its rank among those of its type. */
function wantedRows(rows: IndexRow[]): (IndexRow & { rank: number })[] {
  return [...WANTED].flatMap(([type, most]) =>
    rows.filter((row) => row.type === type).slice(0, most).map((row, rank) => ({ ...row, rank }))
  );
}

async function latestNotes(workspace: Workspace, projects: string[]): Promise<Latest> {
  if (workspace.config.memory.storage === "local") {
    return (await import("./local_storage.ts")).latestFiles(workspace, projects);
  }
  const hasWanted = (rows: IndexRow[], counts: Counts): boolean =>
    [...WANTED].every(([type, most]) => countRows(rows)[type] >= Math.min(most, counts[type]));
  const indexes = projects.map((project) => readIndex(workspace.vault, project, hasWanted));
  return {
    rows: indexes.flatMap(({ rows }) => wantedRows(rows)).sort((a, b) => inOrder(b.day, a.day)),
    size: indexes.reduce((sum, { counts }) => sum + total(counts), 0),
  };
}

/** The last entry of the session note that changed last. */
function lastSession(workspace: Workspace, rows: IndexRow[]): string[] {
  const root = memoryRoot(workspace);
  const [last] = rows.filter(({ type }) => type === "session")
    .map(({ path }) => ({ path, changed: Number(statOf(`${root}/${path}`)?.mtime ?? 0) }))
    .filter(({ changed }) => changed).sort((a, b) => b.changed - a.changed);
  if (!last) return [];
  const text = lastEntryText(readLenient(`${root}/${last.path}`, workspace.env) ?? "");
  const stopped = text && `. It stopped at: ${clip(text, LINE_LENGTH)}`;
  return [`The last session's note is ${clip(last.path, LINE_LENGTH)}${stopped}`];
}

/** The brief's lines about memory, in at most `room` characters. */
export async function memoryBrief(workspace: Workspace, room: number): Promise<string[]> {
  if (workspace.config.memory.storage === "disabled") return [];
  const root = memoryRoot(workspace);
  const projects = await projectsHere(workspace);
  const { rows, size, partial } = await latestNotes(workspace, projects);
  const index = root === workspace.vault && vaultIndexPath(root);
  const indexHint = index && statOf(`${root}/${index}`) ? ` The index is ${index}.` : "";
  const closing = (shown: number): string => {
    const rest = count(size - shown, shown ? "more note" : "note");
    return `${partial ? "At least " : ""}${rest} for this project. ${SEARCH}${indexHint}`;
  };
  const lines = lastSession(workspace, rows);
  const heading = `Latest notes, with paths from ${index ? "the vault" : root}:`;
  let left = room - [...lines, heading, closing(1)].join("\n").length - 8;
  // The types take turns, so that a short brief still has some of each.
  const turns = wantedRows(rows).filter(({ type }) => type !== "session")
    .sort((a, b) => a.rank - b.rank);
  const notes = turns.filter(({ path }) => statOf(`${root}/${path}`))
    .map(({ type, label, path }) => `- ${type}: ${clip(label, 120)} (${path})`)
    .filter((line) => (left -= line.length + 1) >= 0);
  return [...lines, ...notes.length ? [heading, ...notes] : [], closing(notes.length)];
}
