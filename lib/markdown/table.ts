import type { Line } from "./lines.ts";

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

/** The columns that a text takes in a fixed-width font, near enough. */
function widthOf(text: string): number {
  const wide = /[\u1100-\u115f\u2705\u274c\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60]/g;
  return text.replace(/[\u0300-\u036f]/g, "").replace(wide, "xx").length;
}

/** A table with its columns padded as formatters pad them. `rule` has the cells under the header. */
export function formatTable([header, ...rows]: string[][], rule: string[] = []): string[] {
  const widths = header.map((_, at) =>
    [header, ...rows].reduce((most, row) => Math.max(most, widthOf(row[at] ?? "")), 3)
  );
  const sides = header.map((_, at) => [/^:/, /:$/].map((side) => side.test(rule[at] ?? "")));
  const padded = (cell: string, at: number): string => {
    const room = Math.max(0, (widths[at] ?? 0) - widthOf(cell));
    const [left, right] = sides[at] ?? [];
    const lead = right ? left ? room >> 1 : room : 0;
    return " ".repeat(lead) + cell + " ".repeat(room - lead);
  };
  const dashes = sides.map(([left, right], at) =>
    (left ? ":" : "-") + "-".repeat(widths[at] - 2) + (right ? ":" : "-")
  );
  return [header, dashes, ...rows].map((row) => `| ${row.map(padded).join(" | ")} |`);
}

/** The lines of one table, padded. */
export function aligned(lines: Line[]): string[] {
  const [header, rule, ...rows] = lines.map((line) => parseRow(line).cells.map(({ text }) => text));
  return formatTable([header, ...rows], rule);
}

/** Whether the lines are one table, padded as formatters pad it. */
export function isAligned(lines: Line[]): boolean {
  return lines.length > 1 && isRule(lines[1]) &&
    aligned(lines).every((text, at) => text === lines[at].text);
}

/** The rows without one of their columns, unless it is wanted. */
export function withColumnIf(isWanted: boolean, column: number, rows: string[][]): string[][] {
  return isWanted ? rows : rows.map((row) => row.toSpliced(column, 1));
}
