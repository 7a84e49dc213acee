import type { Line } from "./sections.ts";

export interface Row {
  line: Line;
  /** Each cell's text, trimmed, and where its untrimmed text lies in the line. */
  cells: { text: string; start: number; end: number }[];
}

export interface Table {
  header: Row;
  rows: Row[];
}

/** Splits a line at its pipes. An escaped pipe is text, and so is the pipe in `[[note|alias]]`. */
export function parseRow(line: Line): Row {
  const cells: Row["cells"] = [];
  let start = 0;
  const cut = (end: number): void => {
    cells.push({ text: line.text.slice(start, end).trim(), start, end });
    start = end + 1;
  };
  for (const match of line.text.matchAll(/\[\[[^[\]]*\]\]|\\.|\|/g)) {
    if (match[0] === "|") cut(match.index);
  }
  cut(line.text.length);
  if (!cells[0].text) cells.shift();
  if (cells.at(-1)?.text === "") cells.pop();
  return { line, cells };
}

/** Whether the line is the `|---|---|` under a header. */
export function isRule(line: Line): boolean {
  return !line.code && /^[\s|:-]+$/.test(line.text) && line.text.includes("|") &&
    line.text.includes("-");
}

/** The tables among `lines`. Rows that a blank line parts from their table still belong to it. */
export function parseTables(lines: Line[]): Table[] {
  const tables: Table[] = [];
  let open: Table | undefined;
  let gap = false;
  lines.forEach((line, index) => {
    if (isRule(line)) return;
    const blank = !line.text.trim();
    const piped = !line.code && line.text.includes("|");
    if (piped && lines[index + 1] && isRule(lines[index + 1])) {
      tables.push(open = { header: parseRow(line), rows: [] });
    } else if (open && piped && (!gap || line.text.trimStart().startsWith("|"))) {
      open.rows.push(parseRow(line));
    } else if (!blank) open = undefined;
    gap = blank;
  });
  return tables;
}

/** Text that stays inside one cell. */
export function cellText(text: string): string {
  return text.replace(/\s+/g, " ").trim().replace(/[\\|]/g, "\\$&");
}
