// A critic's three-part review: findings, details and five closing lines.
import { clip, count, fold, oneLine, splitLines } from "../base/text.ts";
import type { Line } from "../markdown/lines.ts";
import { parseNote, type Section } from "../markdown/sections.ts";
import { isRule, parseRow } from "../markdown/table.ts";

const SEVERITIES = ["CRITICAL", "WARNING", "NOTE"];
const ROW_LENGTH = 300;

export interface PanelReview {
  /** A malformed review never passes, and fails if it holds anything that would fail a sound one. */
  verdict: "PASS" | "FAIL" | "malformed";
  /** Its CRITICAL and WARNING rows. */
  critical: string[];
  warnings: string[];
  /** How it departs from the format, if it does. */
  fault?: string;
}

export const REVIEW_FORMAT = `## Findings

| # | Severity | Finding | Ref |
|---|---|---|---|
| 1 | CRITICAL, WARNING or NOTE | one sentence | the part of the plan, or file:line |

## Details

### 1. Title

At most 200 words for each finding, with a fix for each CRITICAL.

---
agent: plan-critic
critical: <the number of CRITICAL rows>
verdict: <FAIL if that is above 0, else PASS>
---`;

interface Finding {
  number: string;
  severity: string;
  row: string;
}

const bare = (text: string): string => text.replace(/[^\p{L}\p{N}]+/gu, " ").trim();

const rowText = ({ text }: Line): string => clip(oneLine(text), ROW_LENGTH);

/** Rows of findings as list items, without their numbers, each once. */
export function rowList(rows: string[]): string[] {
  return [...new Set(rows.map((row) => `- ${row.replace(/^\|\s*\d*\s*\|?|\|$/g, "").trim()}`))];
}

/** The review's lines, without a code fence around all of it or around its closing lines. */
export function reviewLines(text: string): string[] {
  const lines = splitLines(text.trim());
  if (!/^\s*```+$/.test(lines.at(-1)!)) return lines;
  lines.pop();
  const isFence = (line: string): boolean => /^\s*```/.test(line);
  const opening = isFence(lines[0] ?? "") ? 0 : lines.findLastIndex(isFence);
  return lines.filter((_, at) => at !== opening);
}

/** Every row counts, even one below a gap or in a table with no header. */
function findingsIn(lines: Line[]): Finding[] {
  const rows = lines.filter((line) => line.text.includes("|") && !isRule({ ...line, code: false }))
    .map(parseRow);
  const isSeverity = ({ text }: { text: string }): boolean => fold(bare(text)) === "severity";
  const column = rows[0]?.cells.findIndex(isSeverity) ?? -1;
  return rows.filter(({ cells }) =>
    !cells.some(isSeverity) || cells.some(({ text }) => SEVERITIES.includes(text))
  )
    .map(({ cells, line }) => ({
      number: bare(cells[0]?.text ?? ""),
      severity: bare(cells[column < 0 ? 1 : column]?.text ?? "").toUpperCase(),
      row: rowText(line),
    }));
}

function closingOf(lines: string[]): { critical: number; verdict: string } | undefined {
  const filled = lines.map((line) => line.trim()).filter(Boolean);
  const last = filled.slice(-5).map((line) => line.slice(0, 200)).join("\n");
  const found = /^---\nagent: ?\S.*\ncritical: *(\d+)\nverdict: *(PASS|FAIL)\n---$/i.exec(last);
  return found ? { critical: Number(found[1]), verdict: found[2].toUpperCase() } : undefined;
}

function faultOf(sections: Section[], findings: Finding[], lines: string[]): string | undefined {
  if (!findings.length) {
    return 'it has no table under "## Findings". A clean review has one NOTE row';
  }
  const odd = findings.find(({ severity }) => !SEVERITIES.includes(severity));
  if (odd) return `the severity in "${odd.row}" is not CRITICAL, WARNING or NOTE`;
  if (!sections.some(({ heading }) => fold(bare(heading)) === "details")) {
    return 'it has no "## Details"';
  }
  const critical = findings.filter(({ severity }) => severity === "CRITICAL");
  const detailed = new Set(sections.map(({ heading }) => /^\D{0,10}(\d+)/.exec(heading)?.[1]));
  const unexplained = critical.find(({ number }) => !detailed.has(number));
  if (unexplained) {
    return `it has no "### ${unexplained.number}." with a fix for that CRITICAL finding`;
  }
  const closing = closingOf(lines);
  if (!closing) return "it does not end with the five closing lines";
  if (closing.critical !== critical.length) {
    const rows = count(critical.length, "CRITICAL row");
    return `it says "critical: ${closing.critical}" and has ${rows}`;
  }
  if ((closing.verdict === "FAIL") !== critical.length > 0) {
    return `it says ${closing.verdict} with "critical: ${closing.critical}"`;
  }
}

export function parseReview(text: string): PanelReview {
  const lines = reviewLines(text);
  // The heading in front keeps a first line of `---` from opening frontmatter.
  const { sections } = parseNote(["#", ...lines].join("\n"));
  let under = "";
  const findings = findingsIn(sections.flatMap(({ level, heading, lines }) => {
    const name = fold(bare(heading));
    if (level <= 2 || name === "findings" || name === "details") under = name;
    return under === "findings" ? lines : [];
  }));
  const counted = new Set(findings.map(({ row }) => row));
  const misplaced = sections.flatMap(({ lines }) => lines)
    .filter((line) =>
      !line.code && /^\s*\|/.test(line.text) &&
      parseRow(line).cells.some(({ text }) => bare(text) === "CRITICAL")
    )
    .map(rowText).filter((row) => !counted.has(row));
  const rows = (wanted: string): string[] =>
    findings.filter(({ severity }) => severity.split(" ").includes(wanted)).map(({ row }) => row);
  const critical = [...rows("CRITICAL"), ...misplaced];
  const fault = misplaced.length
    ? 'it has a CRITICAL row outside "## Findings"'
    : faultOf(sections, findings, lines);
  const fails = critical.length > 0 ||
    (fault && lines.some((line) => /^\W{0,6}verdict\W{1,6}fail\b/i.test(line)));
  return {
    verdict: fails ? "FAIL" : fault ? "malformed" : "PASS",
    critical,
    warnings: rows("WARNING"),
    fault,
  };
}
