// Reads a project's `Index.md`. Its first lines hold the counts and the newest notes, so a reader
// that wants only those does the same work at any size.
import { readStart } from "../../base/read.ts";
import { isGenerated } from "../../markdown/generated.ts";
import { PROJECTS, type RecordType, typeFolder, typeNamed, TYPES } from "./layout.ts";

export const SUPERSEDED = "## Superseded";

/** Some two thousand rows. What is further down is not recent, however rare its type. */
const READ_LIMIT = 256 * 1024;

type Counts = Record<RecordType, number>;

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

/** The counts that vaultgate's own index states. */
export function statedCounts(text: string): Counts | undefined {
  const line = isGenerated(text) && /^Notes: .*/m.exec(text.slice(0, 4096))?.[0];
  if (line) return countsFrom((type) => Number(new RegExp(`${type} (\\d+)`).exec(line)?.[1] ?? 0));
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

interface Index {
  /** How many current notes have one of these types. */
  count(types: RecordType[]): number;
  /** The newest `most` of them. */
  newest(types: RecordType[], most: number): IndexRow[];
}

export function readIndex(vault: string, project: string): Index {
  const path = `${vault}/${indexPath(project)}`;
  const start = readStart(path, READ_LIMIT) ?? "";
  const stated = statedCounts(start);
  // An index of agent-notes states no counts, so all of it is read.
  const text = stated ? start.slice(0, start.lastIndexOf("\n")) : readStart(path, Infinity) ?? "";
  const counts = stated ?? countRows([...parseRows(text, project)]);
  const count = (types: RecordType[]): number => types.reduce((sum, type) => sum + counts[type], 0);
  const newest = (types: RecordType[], most: number): IndexRow[] =>
    parseRows(text, project).filter(({ type }) => types.includes(type))
      .take(Math.min(most, count(types))).toArray();
  return { count, newest };
}
