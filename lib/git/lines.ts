// Compares and combines versions of one text file, line by line.
import { hunksOfEdit } from "./diff.ts";
import { blobOf, isAbsent, modeOf } from "./edits.ts";
import { type GitOptions, gitValue, tryGit } from "./run.ts";

/** The lines from `start` up to `end` are replaced with `lines`. */
interface Replacement {
  start: number;
  end: number;
  lines: string[];
}

/** A version's lines with their endings, or `undefined` if it is not stored or is not UTF-8 text. */
async function readLines(entry: string, options: GitOptions): Promise<string[] | undefined> {
  if (isAbsent(entry)) return [];
  if (!entry.startsWith("100")) return;
  const { code, bytes } = await tryGit(["cat-file", "blob", blobOf(entry)], options);
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
  if (code !== 0 || /[\0\uFFFD]/.test(text)) return;
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** The lines that `version` has and `base` lacks, without blank ones or the spaces around them. */
async function findAddedLines(
  base: string,
  version: string,
  options: GitOptions,
): Promise<Set<string> | undefined> {
  const [before, after] = await Promise.all(
    [base, version].map((each) => readLines(each, options)),
  );
  const trim = (lines: string[]): Set<string> => new Set(lines.map((line) => line.trim()));
  return before && after && trim(after).difference(trim([...before, ""]));
}

/**
 * For each of `others`, the lines that it has of those that `version` adds to `base`. It gives
 * `undefined` if one of them cannot be read as text.
 */
export async function findSharedLines(
  { base, version }: { base: string; version: string },
  others: string[],
  options: GitOptions,
): Promise<Set<string>[] | undefined> {
  const [added, ...rest] = await Promise.all(
    [version, ...others].map((each) => findAddedLines(base, each, options)),
  );
  if (!added || !rest.every((lines) => lines !== undefined)) return;
  return rest.map((lines) => lines.intersection(added));
}

async function listReplacements(
  before: string,
  after: string,
  options: GitOptions,
): Promise<Replacement[] | undefined> {
  const [lines, hunks] = await Promise.all([
    readLines(after, options),
    hunksOfEdit({ path: "", before, after }, 0, options),
  ]);
  if (!lines || (!hunks.length && blobOf(before) !== blobOf(after))) return;
  return hunks.map((hunk) => {
    const [, from, removed = "1", to, added = "1"] = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))?/
      .exec(hunk) ?? [];
    // Git counts from 1, and names the line before a range that is empty.
    const start = Number(from) - (removed === "0" ? 0 : 1);
    const first = Number(to) - 1;
    return {
      start,
      end: start + Number(removed),
      lines: lines.slice(first, first + Number(added)),
    };
  });
}

function isConflict(first: Replacement, second: Replacement): boolean {
  const insertAtOnePlace = first.start === first.end && second.end === first.start;
  if (insertAtOnePlace) return first.lines.some((line) => second.lines.includes(line));
  return second.start < first.end;
}

/**
 * Gives `base` with the changes of both versions, and writes it to the store. Unlike git's merge,
 * it accepts changes to lines that are next to each other. It gives `undefined` on a conflict.
 */
export async function combineVersions(
  base: string,
  versions: [string, string],
  options: GitOptions,
): Promise<string | undefined> {
  if ([base, ...versions].some(isAbsent)) return;
  const [lines, first, second] = await Promise.all([
    readLines(base, options),
    listReplacements(base, versions[0], options),
    listReplacements(base, versions[1], options),
  ]);
  if (!lines || !first || !second) return;
  const distinct = new Map([...first, ...second].map((each) => [JSON.stringify(each), each]));
  const replacements = [...distinct.values()].sort((a, b) => a.start - b.start || a.end - b.end);
  if (replacements.some((each, at) => at > 0 && isConflict(replacements[at - 1], each))) return;

  const parts = replacements.flatMap((each, at) => [
    ...lines.slice(replacements[at - 1]?.end ?? 0, each.start),
    ...each.lines,
  ]).concat(lines.slice(replacements.at(-1)?.end ?? 0));
  const input = parts.map((line, at) =>
    at === parts.length - 1 || line.endsWith("\n") ? line : `${line}\n`
  ).join("");
  const blob = await gitValue(["hash-object", "-w", "--stdin"], { ...options, input });
  const mode = modeOf(versions.find((each) => modeOf(each) !== modeOf(base)) ?? base);
  return `${mode} ${blob}`;
}
