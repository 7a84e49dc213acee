// What differs between two trees. Ids are hex, and paths go after `--` as literals, so no text from
// a note can reach git as an option.
import { digest } from "../base/digest.ts";
import { blobOf, type FileEdit, isAbsent, parseRawDiff } from "./edits.ts";
import { git, type GitOptions, gitValue, tryGit } from "./run.ts";

export interface FileChange {
  kind: "added" | "modified" | "deleted" | "renamed";
  /** Its path in the older tree, or in the newer one if it was added. */
  path: string;
  /** Its new path, if it was renamed. */
  to?: string;
  /** `<old>..<new>`, as in the `index` line of its patch. */
  blobs: string;
}

export interface Range {
  from: string;
  to: string;
  /** The folder to look in, from the work tree's top. Paths are from there. */
  folder: string;
}

/** More paths than this could overflow a command line, so the whole diff is taken. */
const MAX_PATHS = 200;

function diffTree(
  { from, to, folder }: Range,
  flags: string[],
  paths: string[],
  options: GitOptions,
): Promise<string> {
  const prefix = folder && `${folder}/`;
  const chosen = paths.length > MAX_PATHS ? [] : paths.map((path) => `:(literal)${prefix}${path}`);
  const args = ["diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv", ...flags];
  if (prefix) args.push(`--relative=${prefix}`);
  return git([...args, "--end-of-options", from, to, "--", ...chosen], options);
}

export async function changedFiles(
  range: Range,
  options: GitOptions,
): Promise<(FileChange & FileEdit)[]> {
  const edits = parseRawDiff(await diffTree(range, ["--raw", "-z"], [], options));
  return edits.map(({ path, to, before, after }) => ({
    kind: to ? "renamed" : isAbsent(before) ? "added" : isAbsent(after) ? "deleted" : "modified",
    path,
    to,
    before,
    after,
    blobs: `${blobOf(before)}..${blobOf(after)}`,
  }));
}

/** The hunks of each change, by its `blobs`. A binary file, or one only renamed, has none. */
export async function hunksOf(
  range: Range,
  changes: FileChange[],
  context: number,
  options: GitOptions,
): Promise<Map<string, string[]>> {
  const hunks = new Map<string, string[]>();
  if (!changes.length) return hunks;
  const paths = changes.flatMap(({ path, to }) => to ? [path, to] : path);
  const patch = await diffTree(range, ["-p", "--full-index", `-U${context}`], paths, options);
  for (const file of `\n${patch.replace(/\n$/, "")}`.split("\ndiff --git ")) {
    const [header, ...own] = file.split(/\n(?=@@ )/);
    const blobs = /\nindex (\w+\.\.\w+)/.exec(header)?.[1];
    if (blobs) hunks.set(blobs, own);
  }
  return hunks;
}

/** The hunks of one edit. It has none if it is binary, or if its content is not stored. */
export async function hunksOfEdit(
  { before, after }: FileEdit,
  context: number,
  options: GitOptions,
): Promise<string[]> {
  const empty = (): Promise<string> =>
    gitValue(["hash-object", "-w", "--stdin"], { ...options, input: "" });
  const blobs = await Promise.all(
    [before, after].map((entry) => isAbsent(entry) ? empty() : blobOf(entry)),
  );
  const flags = ["--no-ext-diff", "--no-textconv", "--no-color", `-U${context}`];
  const { stdout } = await tryGit(["diff", ...flags, ...blobs], options);
  return stdout.replace(/\n$/, "").split(/\n(?=@@ )/).slice(1);
}

/** A hash of a change that ignores its position in the file. It needs at least one hunk. */
export async function patchId(hunks: string[]): Promise<string | undefined> {
  if (hunks.length) return await digest(hunks.map((hunk) => hunk.replace(/^@@.*/, "")).join());
}
