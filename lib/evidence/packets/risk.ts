// Cuts a diff into pieces, and says which a reviewer most needs to see.
import { clip } from "../../base/text.ts";
import type { ListedFile } from "../../ledger/events.ts";

const PIECE_LINES = 30;
const LINE_LENGTH = 240;

const BULK =
  /(^|\/)([^/]*[.-]lock\.(json|ya?ml)|[^/]*\.lockb?|go\.sum|npm-shrinkwrap\.json)$|(^|\/)(dist|vendor|node_modules|generated|__generated__)\/|\.(min\.(js|css)|map|pb\.go|g\.dart)$|_pb2\.py$|[._]generated\./i;
const GENERATED = /@generated|\bDO NOT EDIT\b|\bauto-?generated\b/i;
const TEST = /(^|[/_.-])(tests?|specs?|__tests__|e2e)([/_.-]|$)|[a-z](Tests?|Spec)\.\w+$/;
const ASSERTION =
  /\b(assert\w*|expect\w*|should|require\.\w+|t\.(Error|Fatal)\w*|verify|XCTAssert\w*)\b/i;
const TEST_CASE = /\b(it|test|describe)(\.\w+)?\s*\(|\b(def|func|fn) test|@Test\b|#\[test\]/i;
const DISABLES =
  /\.(skip|only|todo|ignore)\b|\b(xit|xtest|xdescribe|xfail)\b|@(Ignore|Disabled)\b|#\[ignore\]|\bt\.Skip|\b(skip|ignore|only): true|^\+\s*(\/\/|#)\s*(assert|expect)/i;
const AUTH =
  /auth(?!or\b|ors\b)|login|passw|permission|privilege|credential|secret|\bjwt|csrf|\bacl\b|crypt|security/i;
const MIGRATION = /migrat|\.sql$|(^|\/)schema\.|\b(drop|alter) (table|column)\b/i;
const HARNESS =
  /(^|\/)(\.github\/workflows\/|\.ci\/|Makefile$|package\.json$|\.gitignore$|[^/]*(jest|vitest|pytest|mocha)[^/]*$)/i;

export interface DiffFile {
  /** `repo:path`. */
  name: string;
  path: string;
  kind: string;
  hunks: string[];
  /** It as a receipt records it. A rename is two entries. */
  listed: ListedFile[];
  /** Whether a contract cites it. */
  contracted: boolean;
  /** Whether the executor's log names it. */
  mentioned: boolean;
}

export interface Piece {
  file: DiffFile;
  text: string;
  risk: number;
}

/** A lockfile or a generated file. A test is never one, whatever it claims. */
export function isBulk({ path, hunks, kind }: DiffFile): boolean {
  const head = kind === "added" ? hunks[0]?.slice(0, 400) ?? "" : "";
  return BULK.test(path) || (GENERATED.test(head) && !TEST.test(path));
}

/** How likely a piece is to hide a fault. `added` holds the file's added lines, to tell a move from a loss. */
function riskOf(file: DiffFile, lines: string[], added: Set<string>): number {
  const isTest = TEST.test(file.path);
  const guards = (line: string): boolean =>
    ASSERTION.test(line) || (isTest && TEST_CASE.test(line));
  const lost =
    lines.filter((line) => line[0] === "-" && guards(line) && !added.has(line.slice(1).trim()))
      .length;
  const gained = lines.filter((line) => line[0] === "+" && guards(line)).length;
  const changed = lines.filter((line) => line[0] !== " ");
  const about = (pattern: RegExp): number =>
    pattern.test(file.path) ? 1 : changed.some((line) => pattern.test(line)) ? 0.7 : 0;
  return Math.max(
    lost > gained ? (isTest ? 100 : 75) : lost && isTest ? 80 : 0,
    isTest && changed.some((line) => line[0] === "+" && DISABLES.test(line)) ? 95 : 0,
    isTest && file.kind === "deleted" ? 85 : 0,
    70 * about(AUTH),
    65 * about(MIGRATION),
    file.contracted ? 60 : 0,
    HARNESS.test(file.path) ? 40 : 0,
    isTest && changed.some((line) => line[0] === "-") ? 35 : 0,
  ) + (file.mentioned ? 0 : 4) + (file.kind === "modified" ? 2 : 0);
}

/** A file's hunks in pieces small enough that one risky line is not buried, each with its position. */
export function piecesOf(file: DiffFile): Piece[] {
  const hunks = file.hunks.map((hunk) => hunk.split("\n").map((line) => clip(line, LINE_LENGTH)));
  const added = new Set(
    hunks.flat().filter((line) => line[0] === "+").map((line) => line.slice(1).trim()),
  );
  return hunks.flatMap(([header, ...body]) => {
    let [before, after] = /-(\d+)\S* \+(\d+)/.exec(header)!.slice(1).map(Number);
    const pieces: Piece[] = [];
    for (let at = 0; at < body.length; at += PIECE_LINES) {
      const lines = body.slice(at, at + PIECE_LINES);
      const text = [at ? `@@ -${before} +${after} @@` : header, ...lines].join("\n");
      if (lines.some((line) => /^[+-]/.test(line))) {
        pieces.push({ file, text, risk: riskOf(file, lines, added) });
      }
      before += lines.filter((line) => line[0] !== "+").length;
      after += lines.filter((line) => line[0] !== "-").length;
    }
    return pieces;
  });
}
