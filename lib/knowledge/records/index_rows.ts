// Reads a project's `Index.md`. Its first lines hold the counts and the newest notes, so a reader
// that wants only those does the same work at any size.
import { readStart } from "../../base/read.ts";
import { isGenerated } from "../../markdown/generated.ts";
import { PROJECTS, type RecordType, typeFolder, typeNamed, TYPES } from "./layout.ts";

export const SUPERSEDED = "## Superseded";

const FIRST_READ = 32 * 1024;
/** Some two thousand rows. What is further down is not recent, however rare its type. */
const LONGEST_READ = 256 * 1024;

export type Counts = Record<RecordType, number>;

export interface IndexRow {
  /** The note's path from the vault. */
  path: string;
  type: RecordType;
  label: string;
  /** The date in its name, or empty. */
  day: string;
}

export function indexPath(project: string): string {
  return `${PROJECTS}/${project}/Index.md`;
}

export function countsLine(counts: Counts): string {
  return `Notes: ${TYPES.map((type) => `${type} ${counts[type]}`).join(", ")}`;
}

function countsFrom(countOf: (type: RecordType) => number): Counts {
  return Object.fromEntries(TYPES.map((type) => [type, countOf(type)])) as Counts;
}

export function countRows(rows: Pick<IndexRow, "type">[]): Counts {
  return countsFrom((type) => rows.filter((row) => row.type === type).length);
}

export function total(counts: Counts): number {
  return TYPES.reduce((sum, type) => sum + counts[type], 0);
}

/** The counts that vaultgate's own index states, with the line that states them. */
export function statedCounts(text: string): { counts: Counts; line: string } | undefined {
  const line = isGenerated(text) ? /^Notes: .*/m.exec(text.slice(0, 4096))?.[0] : undefined;
  if (!line) return;
  const counts = countsFrom((type) => Number(new RegExp(`${type} (\\d+)`).exec(line)?.[1] ?? 0));
  return { counts, line };
}

/** The current rows, in vaultgate's form or in agent-notes', which has the type as a heading. */
export function* parseRows(text: string, project: string): Generator<IndexRow> {
  let heading: RecordType | undefined;
  for (const [line] of text.matchAll(/[^\r\n]+/g)) {
    if (line === SUPERSEDED) break;
    if (line.startsWith("## ")) {
      heading = /session/i.test(line) ? "session" : typeNamed(line.slice(3).trim());
    }
    const [, link, rest] = /^- \[\[(.+?)\]\] — (.*)/.exec(line) ?? [];
    if (!link) continue;
    const stated = heading ? undefined : TYPES.find((type) => rest.startsWith(`${type} — `));
    const type = stated ?? heading ?? "context";
    const path = link.includes("/") ? `${link}.md` : `${typeFolder(project, type)}/${link}.md`;
    const day = /(?:^|\/)(\d{4}-\d\d-\d\d)[^/]*$/.exec(link)?.[1] ?? "";
    yield { path, type, label: stated ? rest.slice(stated.length + 3) : rest, day };
  }
}

/** The counts and the first rows. More of the file is read until `enough` returns true. */
export function readIndex(
  vault: string,
  project: string,
  enough: (rows: IndexRow[], counts: Counts) => boolean,
): { counts: Counts; rows: IndexRow[] } {
  for (let size = FIRST_READ;; size *= 8) {
    const text = readStart(`${vault}/${indexPath(project)}`, size) ?? "";
    const whole = new TextEncoder().encode(text).length < size - 4;
    const rows = [...parseRows(whole ? text : text.slice(0, text.lastIndexOf("\n")), project)];
    const counts = statedCounts(text)?.counts;
    if (whole || (counts && (size >= LONGEST_READ || enough(rows, counts)))) {
      return { counts: counts ?? countRows(rows), rows };
    }
  }
}

/** The newest of some notes. */
export interface Latest {
  rows: IndexRow[];
  size: number;
  /** Whether there may be more than `size`. */
  partial?: boolean;
}
