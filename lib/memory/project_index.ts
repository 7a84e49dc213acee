// Writes a project's `Index.md`. Callers hold the vault's lock.
import { isGenerated, writeGenerated } from "../vault/generated.ts";
import { vaultPath } from "../vault/paths.ts";
import { readStart, statOf } from "../vault/read.ts";
import { clip, inline, lineEnding, timestamp } from "../vault/text.ts";
import type { Workspace } from "../vault/workspace.ts";
import { updateText } from "../vault/write.ts";
import {
  countRows,
  countsLine,
  indexPath,
  parseRows,
  statedCounts,
  SUPERSEDED,
} from "./index_rows.ts";
import { FOLDERS, PROJECTS, TYPES } from "./layout.ts";
import { type MemoryRecord, readRecords } from "./record.ts";

const LABEL_LENGTH = 160;

function rowOf({ path, stem, project, type, title, description }: MemoryRecord): string {
  const usual = path === `${PROJECTS}/${project}/${FOLDERS[type]}/${stem}.md`;
  return `- [[${usual ? stem : path.slice(0, -3)}]] — ${type} — ${
    inline(clip(description || title, LABEL_LENGTH))
  }`;
}

/** Rebuilds the index from the notes. Gives whether it changed. */
export function rebuildIndex({ vault, env }: Workspace, project: string): boolean {
  const path = vaultPath(vault, indexPath(project));
  const old = readStart(path, Infinity) ?? "";
  if (old.trim() && !isGenerated(old) && !/^# Agent Memory Index\b/m.test(old)) {
    const aside = path.replace(/\.md$/, ` (kept ${timestamp(env.now()).replaceAll(":", "")}).md`);
    Deno.renameSync(path, aside);
    env.warn(`vaultgate did not write "${path}", so it is now "${aside}".`);
  }
  // Notes of the same second keep the order in which they were added.
  const order = new Map(parseRows(old, project).map((row, at) => [row.path, at]));
  const records = readRecords(vault, `${PROJECTS}/${project}/`, env)
    .sort((a, b) =>
      a.created === b.created
        ? (order.get(a.path) ?? -1) - (order.get(b.path) ?? -1)
        : a.created < b.created
        ? 1
        : -1
    );
  const current = records.filter((record) => !record.superseded);
  const replaced = records.filter((record) => record.superseded).map(rowOf);
  return writeGenerated(vault, indexPath(project), project, [
    countsLine(countRows(current)),
    "",
    ...current.map(rowOf),
    ...replaced.length ? ["", SUPERSEDED, "", ...replaced] : [],
  ]);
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
      (statOf(`${vault}/${PROJECTS}/${project}/${FOLDERS[type]}`)?.mtime ?? written) <= written
    );
}

/** Puts a new record's row first, in an index that was current before the record was written. */
export function prependRow(vault: string, record: MemoryRecord): void {
  updateText(vaultPath(vault, indexPath(record.project)), (text = "") => {
    const { counts, line } = statedCounts(text)!;
    const eol = lineEnding(text);
    const at = text.indexOf(line);
    counts[record.type]++;
    return text.slice(0, at) + [countsLine(counts), "", rowOf(record), ""].join(eol) +
      text.slice(at + line.length + 2 * eol.length);
  }, Infinity);
}
