// Reads what a work tree and its index hold that its last commit does not.
import { unlessFailed } from "../base/errors.ts";
import {
  absentLike,
  editsIfKept,
  emptyTree,
  entriesOf,
  type FileEdit,
  parseRawDiff,
} from "./edits.ts";
import { git, type GitOptions, gitPaths } from "./run.ts";

/** A work tree and its index at one moment. */
export interface WorkState {
  head?: string;
  /** A snapshot of the work tree. */
  tree: string;
  /** The content of each file whose index entry differs from `head`, as `<mode> <blob>`. */
  staged: Record<string, string>;
}

/** One uncommitted version of a file. Its path is from the work tree's top. */
export interface UncommittedFile {
  path: string;
  /** Its content, and what the last commit has, as `<mode> <blob>`. */
  entry: string;
  committed: string;
  /** Set for the version that is in the index. */
  staged?: boolean;
}

/** Only files and symlinks have content of their own. */
function hasContent(entry: string): boolean {
  return /^1[02]/.test(entry);
}

/** How the index differs from `from`, which is a commit or a tree. */
export async function listIndexEdits(from: string, options: GitOptions): Promise<FileEdit[]> {
  const flags = ["--cached", "--raw", "-z", "--no-renames", "--ignore-submodules=none"];
  return parseRawDiff(
    await git(["diff-index", ...flags, "--ita-invisible-in-index", from, "--"], options),
  );
}

export async function listStaged(options: GitOptions): Promise<WorkState["staged"]> {
  const edits = await unlessFailed(() => listIndexEdits("HEAD", options)) ??
    await listIndexEdits(await emptyTree(options), options);
  return Object.fromEntries(
    edits.filter(({ after }) => hasContent(after)).map(({ path, after }) => [path, after]),
  );
}

export async function listUncommitted(
  { head, tree, staged }: WorkState,
  options: GitOptions,
): Promise<UncommittedFile[]> {
  const edits = await editsIfKept(head, tree, options);
  const committed = head && Object.keys(staged).length ? await entriesOf(head, options) : undefined;
  return [
    ...edits.filter(({ after }) => hasContent(after))
      .map(({ path, before, after }) => ({ path, entry: after, committed: before })),
    ...Object.entries(staged).map(([path, entry]) => (
      { path, entry, committed: committed?.get(path) ?? absentLike(entry), staged: true }
    )),
  ];
}

/** The files that git neither tracks nor ignores. A nested repo is left out. */
export async function listUntracked(options: GitOptions, within: string[] = []): Promise<string[]> {
  const literal = within.map((path) => `:(literal)${path}`);
  const paths = await gitPaths(
    ["ls-files", "-zo", "--exclude-standard", "--", ...literal],
    options,
  );
  return paths.filter((path) => !path.endsWith("/"));
}
