// The part of a diff that does not fit a packet goes in files, and the reviewer must read each to
// its end before its approval counts. The Read hook loads this, so it imports little.
import { readText } from "../../base/read.ts";
import { writeFile } from "../../base/write.ts";
import { safeName } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** The client's Read tool gives 2,000 lines and 25,000 tokens at a time, and cuts a long line. */
const PART_LINES = 1500;
const PART_LENGTH = 40_000;
const LINE = /[^\n]{1,1900}|^$/gmu;
const NAMED_PARTS = 20;

/** Lines of a file. The first has the number 1. */
interface LineRange {
  start: number;
  lines: number;
}

/** A file with those lines of the full diff. */
export interface DiffPart extends LineRange {
  path: string;
}

export function packetsFolder({ state }: Workspace): string {
  return `${state}/packets`;
}

function readsFile(path: string, agent: string): string {
  return `${path}.${safeName(agent)}.read`;
}

/** Records that an agent has read some lines of a diff's file. An agent reads several at once, so this only appends. */
export function recordRead(path: string, agent: string, { start, lines }: LineRange): void {
  Deno.writeTextFileSync(readsFile(path, agent), `${start} ${lines}\n`, { append: true });
}

function readRanges(path: string, agent: string): LineRange[] {
  const rows = (readText(readsFile(path, agent)) ?? "").matchAll(/^(\d+) (\d+)$/gm);
  return [...rows].map(([, start, lines]) => ({ start: Number(start), lines: Number(lines) }));
}

/** Writes the full diff, which opens with `required`, and a file for each part of that. */
export function writeDiffFiles(
  stem: string,
  required: string,
  rest: string,
): { full: string; parts: DiffPart[] } {
  const lines = required ? required.match(LINE) ?? [] : [];
  const parts: DiffPart[] = [];
  for (let start = 0; start < lines.length;) {
    let length = 0;
    const chosen = lines.slice(start, start + PART_LINES).filter((line) =>
      (length += line.length + 1) <= PART_LENGTH
    );
    const path = `${stem}-part-${parts.length + 1}.diff`;
    writeFile(path, `${chosen.join("\n")}\n`);
    parts.push({ path, start: start + 1, lines: chosen.length });
    start += chosen.length;
  }
  writeFile(`${stem}.diff`, `${[...lines, rest].join("\n")}\n`);
  return { full: `${stem}.diff`, parts };
}

/** At most how many parts a diff of this size takes, and a list of them names. */
export function countNamedParts(diff: string): number {
  const parts = Math.ceil(diff.length / PART_LENGTH + diff.split("\n").length / PART_LINES);
  return Math.min(NAMED_PARTS + 1, parts);
}

/** A line for each part. `from` is the first of its lines that is still to be read. */
export function listParts(parts: (DiffPart & { from?: number })[]): string[] {
  const lines = parts.slice(0, NAMED_PARTS).map(({ path, from = 1 }) =>
    `- ${path}${from > 1 ? ` (from line ${from})` : ""}`
  );
  const more = parts.length - NAMED_PARTS;
  return more > 0
    ? [...lines, `- and ${more} more, numbered on to ${parts[parts.length - 1].path}`]
    : lines;
}

/** The parts that the agent has not read to their end, in their own files or in the full diff. */
export function findUnreadParts(
  { full = "", parts = [] }: { full?: string; parts?: DiffPart[] },
  agent: string,
): (DiffPart & { from: number })[] {
  const inFull = parts.length ? readRanges(full, agent) : [];
  return parts.flatMap((part) => {
    const shifted = inFull.map(({ start, lines }) => ({ start: start - part.start + 1, lines }));
    const ranges = [...readRanges(part.path, agent), ...shifted].sort((a, b) => a.start - b.start);
    let from = 1;
    for (const { start, lines } of ranges) if (start <= from) from = Math.max(from, start + lines);
    return from > part.lines ? [] : { ...part, from };
  });
}
