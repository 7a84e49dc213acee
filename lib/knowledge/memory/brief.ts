// What a new session is told from memory. It reads the top of a few indexes, and never the vault.
import { readLenient, statOf } from "../../base/read.ts";
import { clip, count } from "../../base/text.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { IndexRow } from "../records/index_rows.ts";
import { memoryRoot } from "../records/layout.ts";
import { projectsHere } from "../records/project.ts";
import { vaultIndexPath } from "../records/vault_files.ts";
import { latestNotes, WANTED } from "./latest.ts";
import { lastEntryText } from "./session_log.ts";

const LINE_LENGTH = 300;

const SEARCH = 'Search with `vaultgate memory:search "QUESTION"`.';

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
