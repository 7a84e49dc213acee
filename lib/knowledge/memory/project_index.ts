// Lists a project's records and writes its `Index.md`. Writers hold the vault's lock.
import { warnOnFailure } from "../../base/errors.ts";
import { vaultPath } from "../../base/paths.ts";
import { readStart, statOf } from "../../base/read.ts";
import { clip, inline, lineEnding, timestamp } from "../../base/text.ts";
import { updateText } from "../../base/write.ts";
import { isGenerated, writeGenerated } from "../../markdown/generated.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import {
  countRows,
  countsLine,
  indexPath,
  parseRows,
  statedCounts,
  SUPERSEDED,
} from "../records/index_rows.ts";
import { PROJECTS, typeFolder, TYPES } from "../records/layout.ts";
import { type MemoryRecord, newestFirst, recordPaths } from "../records/record.ts";
import { recordsOf } from "../wiki/stored.ts";

const LABEL_LENGTH = 160;

function rowOf({ path, stem, project, type, title, description }: MemoryRecord): string {
  const link = path === `${typeFolder(project, type)}/${stem}.md` ? stem : path.slice(0, -3);
  return `- [[${link}]] — ${type} — ${inline(clip(description || title, LABEL_LENGTH))}`;
}

/** Sorts the records, the newest first. Those of one second keep their order in the index at `path`. */
function sortAsAdded(records: MemoryRecord[], path: string, project: string): void {
  const isTied = ({ created }: MemoryRecord, at: number): boolean =>
    created === records[at - 1]?.created || created === records[at + 1]?.created;
  const tied = new Map(records.filter(isTied).map(({ path }) => [path, -1]));
  if (!tied.size) return;
  let at = 0;
  for (const row of parseRows(readStart(path, Infinity) ?? "", project)) {
    if (tied.has(row.path)) tied.set(row.path, at++);
  }
  records.sort((a, b) => newestFirst(a, b) || tied.get(a.path)! - tied.get(b.path)!);
}

function* indexLines(records: MemoryRecord[]): Generator<string> {
  const current = records.filter((record) => !record.superseded);
  yield* [countsLine(countRows(current)), ""];
  for (const record of current) yield rowOf(record);
  if (current.length < records.length) yield* ["", SUPERSEDED, ""];
  for (const record of records) if (record.superseded) yield rowOf(record);
}

/** Rebuilds the index from the notes. Gives whether it changed. */
export function rebuildIndex(workspace: Workspace, project: string): boolean {
  const { vault, env } = workspace;
  const path = vaultPath(vault, indexPath(project));
  const old = readStart(path, 4096) ?? "";
  const isOwn = !old || isGenerated(old) || /^# Agent Memory Index\b/m.test(old);
  if (!isOwn && readStart(path, Infinity)!.trim()) {
    const aside = path.replace(/\.md$/, ` (kept ${timestamp(env.now()).replaceAll(":", "")}).md`);
    Deno.renameSync(path, aside);
    env.warn(`vaultgate did not write "${path}", so it is now "${aside}".`);
  }
  const records = recordsOf(workspace, [project]);
  sortAsAdded(records, path, project);
  return writeGenerated(vault, indexPath(project), project, indexLines(records));
}

/**
 * Whether rows can be added to the index as it is. A folder that changed after it has had a note
 * added or removed by hand, by a sync tool, or by a writer that was killed.
 */
export function isCurrent(vault: string, project: string): boolean {
  const path = `${vault}/${indexPath(project)}`;
  const written = statOf(path)?.mtime;
  if (!written || !statedCounts(readStart(path, 4096)!)) return false;
  return TYPES.filter((type) => type !== "session")
    .every((type) =>
      (statOf(`${vault}/${typeFolder(project, type)}`)?.mtime ?? written) <= written
    );
}

/** `rebuildIndex` after a note is saved. A failure is only a warning. */
export function refreshIndex(workspace: Workspace, project: string): void {
  warnOnFailure(workspace.env, "Cannot update the index.", () => rebuildIndex(workspace, project));
}

/** Puts a new record's row first, in an index that was current before the record was written. */
export function prependRow(vault: string, record: MemoryRecord): void {
  updateText(vaultPath(vault, indexPath(record.project)), (text = "") => {
    const counts = statedCounts(text)!;
    counts[record.type]++;
    const top = [countsLine(counts), "", rowOf(record), ""].join(lineEnding(text));
    return text.replace(/^Notes: .*(?:\r\n|\r|\n){0,2}/m, () => top);
  }, Infinity);
}

/** Whether the index is current, and has a row for each note. Unlike `isCurrent`, it lists them. */
export function isComplete({ vault, env }: Workspace, project: string): boolean {
  if (!isCurrent(vault, project)) return false;
  const rows = readStart(`${vault}/${indexPath(project)}`, Infinity)!.match(/^- \[\[/gm) ?? [];
  return rows.length === recordPaths(vault, `${PROJECTS}/${project}/`, env).length;
}
