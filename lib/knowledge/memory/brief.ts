// What a new session is told from memory. It reads the top of a few indexes, and never the vault.
import { readLenient, statOf } from "../../base/read.ts";
import { clip, count, inOrder } from "../../base/text.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type IndexRow, readIndex } from "../records/index_rows.ts";
import { memoryRoot, type RecordType, TYPES } from "../records/layout.ts";
import { projectsHere } from "../records/project.ts";
import { vaultIndexPath } from "../records/vault_files.ts";
import { lastEntryText } from "./session_log.ts";

const LINE_LENGTH = 300;
const LOCAL_READS = 500;

const SEARCH = 'Search with `vaultgate memory:search "QUESTION"`.';

/** How many of each type a brief wants. */
const WANTED: [RecordType, number][] = [["decision", 5], ["mistake", 5], ["feedback", 2], [
  "session",
  4,
]];

/** The newest of some notes. */
interface Latest {
  rows: IndexRow[];
  size: number;
  /** Whether there may be more than `size`. */
  partial?: boolean;
}

/** The first rows of each wanted type, each with its rank among those of its type. */
function wantedRows(rows: IndexRow[]): (IndexRow & { rank: number })[] {
  return WANTED.flatMap(([type, most]) =>
    rows.filter((row) => row.type === type).slice(0, most).map((row, rank) => ({ ...row, rank }))
  );
}

/** Local storage has no index, so only the notes with the latest names are read. */
async function latestFiles(workspace: Workspace, projects: string[]): Promise<Latest> {
  const { newestFirst, readRecord, recordPaths, stemOf } = await import("../records/record.ts");
  const root = memoryRoot(workspace);
  const paths = recordPaths(root, "", workspace.env);
  const rows = paths.map((path) => ({ path, stem: stemOf(path) }))
    .sort((a, b) => inOrder(b.stem, a.stem)).slice(0, LOCAL_READS)
    .map(({ path }) => readRecord(root, path, workspace.env))
    .filter((each) => !each.superseded && projects.includes(each.project)).sort(newestFirst)
    .map(({ path, type, title, created }) => ({ path, type, label: title, day: created }));
  return { rows, size: rows.length, partial: paths.length > LOCAL_READS };
}

function latestRows({ vault }: Workspace, projects: string[]): Latest {
  const indexes = projects.map((project) => readIndex(vault, project));
  const rows = indexes.flatMap((index) =>
    WANTED.flatMap(([type, most]) => index.newest([type], most))
  );
  return {
    rows: rows.sort((a, b) => inOrder(b.day, a.day)),
    size: indexes.reduce((sum, index) => sum + index.count(TYPES), 0),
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
  const { storage } = workspace.config.memory;
  if (storage === "disabled") return [];
  const root = memoryRoot(workspace);
  const projects = await projectsHere(workspace);
  const { rows, size, partial } = storage === "local"
    ? await latestFiles(workspace, projects)
    : latestRows(workspace, projects);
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
