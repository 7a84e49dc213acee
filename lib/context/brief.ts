// What a new session is told from memory. It reads the top of a few indexes, and never the vault.
import { readLenient, statOf } from "../vault/read.ts";
import { parseNote, textOf } from "../vault/sections.ts";
import { clip, count, oneLine } from "../vault/text.ts";
import type { Workspace } from "../vault/workspace.ts";
import { readIndex, type Row, total } from "../memory/index_rows.ts";
import { memoryRoot, type RecordType } from "../memory/layout.ts";
import { projectsHere } from "../memory/project.ts";
import { newestFirst, readRecord, recordPaths, stemOf } from "../memory/record.ts";
import { vaultIndexPath } from "../memory/vault_index.ts";

/** How many of each type are wanted. */
const WANTED: [RecordType, number][] = [["decision", 5], ["mistake", 5], ["feedback", 2], [
  "session",
  4,
]];
const LINE_LENGTH = 300;
const LOCAL_READS = 500;

const SEARCH = 'Search with `vaultgate memory:search "QUESTION"`.';

interface Latest {
  rows: Row[];
  size: number;
  /** Whether there may be more than `size`. */
  partial?: boolean;
}

/** Local storage has no index, so only the notes with the latest names are read. */
function latestLocal({ env }: Workspace, root: string, projects: string[]): Latest {
  const paths = recordPaths(root, "", env);
  const rows = paths.map((path) => `${stemOf(path)}/${path}`).sort().slice(-LOCAL_READS).reverse()
    .map((key) => readRecord(root, key.slice(key.indexOf("/") + 1), env))
    .filter((each) => !each.superseded && projects.includes(each.project)).sort(newestFirst)
    .map(({ path, type, title, created }) => ({ path, type, label: title, day: created }));
  return { rows, size: rows.length, partial: paths.length > LOCAL_READS };
}

function latest(workspace: Workspace, projects: string[]): Latest {
  const root = memoryRoot(workspace);
  if (root !== workspace.vault) return latestLocal(workspace, root, projects);
  const indexes = projects.map((project) =>
    readIndex(
      root,
      project,
      (rows, counts) =>
        WANTED.every(([type, wanted]) =>
          rows.filter((row) => row.type === type).length >= Math.min(wanted, counts[type])
        ),
    )
  );
  const rows = indexes.flatMap((index) =>
    WANTED.flatMap(([type, wanted]) =>
      index.rows.filter((row) => row.type === type).slice(0, wanted)
    )
  );
  return {
    rows: rows.sort((a, b) => a.day < b.day ? 1 : a.day > b.day ? -1 : 0),
    size: indexes.reduce((sum, { counts }) => sum + total(counts), 0),
  };
}

/** The last entry of the session note that changed last. */
function lastSession(workspace: Workspace, rows: Row[]): string[] {
  const root = memoryRoot(workspace);
  const [last] = rows.filter(({ type }) => type === "session")
    .map(({ path }) => ({ path, changed: Number(statOf(`${root}/${path}`)?.mtime ?? 0) }))
    .filter(({ changed }) => changed).sort((a, b) => b.changed - a.changed);
  if (!last) return [];
  const { sections } = parseNote(readLenient(`${root}/${last.path}`, workspace.env) ?? "");
  const entry = sections.findLast(({ heading }) => /^update \d/i.test(heading)) ??
    sections.find(({ level }) => level === 1);
  const text = oneLine(textOf(entry?.lines.filter((line) => !line.text.startsWith("- [[")) ?? []));
  return [
    `The last session's note is ${clip(last.path, LINE_LENGTH)}${
      text ? `. It stopped at: ${clip(text, LINE_LENGTH)}` : ""
    }`,
  ];
}

/** The brief's lines about memory, in at most `room` characters. */
export async function memoryBrief(workspace: Workspace, room: number): Promise<string[]> {
  if (workspace.config.memory.storage === "disabled") return [];
  const root = memoryRoot(workspace);
  const { rows, size, partial } = latest(workspace, await projectsHere(workspace));
  const index = root === workspace.vault && vaultIndexPath(root);
  const closing = (shown: number): string =>
    `${partial ? "At least " : ""}${
      count(size - shown, shown ? "more note" : "note")
    } for this project. ${SEARCH}` +
    (index && statOf(`${root}/${index}`) ? ` The index is ${index}.` : "");
  const lines = lastSession(workspace, rows);
  const heading = `Latest notes, with paths from ${index ? "the vault" : root}:`;
  let left = room - [...lines, heading, closing(1)].join("\n").length - 8;
  // The types take turns, so that a short brief still has some of each.
  const turns = WANTED.filter(([type]) => type !== "session")
    .flatMap(([type, wanted]) =>
      rows.filter((row) => row.type === type).slice(0, wanted).map((row, at) => ({ ...row, at }))
    )
    .sort((a, b) => a.at - b.at);
  const notes = turns.filter(({ path }) => statOf(`${root}/${path}`))
    .map(({ type, label, path }) => `- ${type}: ${clip(label, 120)} (${path})`)
    .filter((line) => (left -= line.length + 1) >= 0);
  return [...lines, ...notes.length ? [heading, ...notes] : [], closing(notes.length)];
}
