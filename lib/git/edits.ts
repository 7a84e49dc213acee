// Changes as whole-file edits, which can be applied to another tree.
import { unlessFailed } from "../base/errors.ts";
import { git, type GitOptions, gitValue } from "./run.ts";
import { withScratch } from "./store.ts";

/** A file's content before and after a change, as `<mode> <blob>`. The blob of an absent file is zeros. */
export interface FileEdit {
  path: string;
  before: string;
  after: string;
}

/** Parses the output of `--raw -z`. Only a rename has `to`, which is the file's new path. */
export function parseRawDiff(output: string): (FileEdit & { to?: string })[] {
  const record = /:(\d+) (\d+) (\w+) (\w+) (?:R\d+\0([^\0]*)\0([^\0]*)|\w+\0([^\0]*))\0/g;
  return [...output.matchAll(record)].map(([, oldMode, newMode, oldId, newId, from, to, path]) => ({
    path: path ?? from,
    before: `${oldMode} ${oldId}`,
    after: `${newMode} ${newId}`,
    ...to && { to },
  }));
}

/** The edits between two trees or commits. With no `from`, as before a first commit, each file is new. */
export async function editsBetween(
  from: string | undefined,
  to: string,
  options: GitOptions,
): Promise<FileEdit[]> {
  if (from === to) return [];
  const args = ["diff-tree", "-r", "--raw", "-z", "--no-renames", "--end-of-options"];
  return parseRawDiff(await git([...args, from ?? await emptyTree(options), to], options));
}

/** The paths that a series of edits, oldest first, leaves otherwise than it found them. */
export function listNetChanges(edits: FileEdit[]): string[] {
  return [...Map.groupBy(edits, ({ path }) => path)]
    .filter(([, own]) => own[0].before !== own[own.length - 1].after).map(([path]) => path);
}

export function emptyTree(options: GitOptions): Promise<string> {
  return gitValue(["mktree"], { ...options, input: "" });
}

export function blobOf(entry: string): string {
  return entry.split(" ")[1];
}

export function modeOf(entry: string): string {
  return entry.split(" ")[0];
}

export function isAbsent(entry: string): boolean {
  return entry.startsWith("000000");
}

/** The entry for no file, with an id as long as that of `entry`. */
export function absentLike(entry: string): string {
  return entry.replace(/\w/g, "0");
}

/** Each file of a tree or commit, with its entry. */
export async function entriesOf(tree: string, options: GitOptions): Promise<Map<string, string>> {
  const listed = await git(["ls-tree", "-rz", "--full-tree", tree], options);
  const rows = [...listed.matchAll(/(\d+) \w+ (\w+)\t([^\0]*)\0/g)];
  return new Map(rows.map(([, mode, blob, path]) => [path, `${mode} ${blob}`]));
}

/** Whether a tree's entries have that content at the path, which may be no file. */
export function hasEntry(entries: Map<string, string>, path: string, entry: string): boolean {
  return (entries.get(path) ?? absentLike(entry)) === entry;
}

/** Sets paths to entries in the index that `options` name. */
export async function setEntries(entries: [string, string][], options: GitOptions): Promise<void> {
  if (!entries.length) return;
  const input = entries.map(([path, entry]) => `${entry}\t${path}\0`).join("");
  await git(["update-index", "-z", "--index-info"], { ...options, input });
}

/** The tree `from`, or an empty one, with those entries. Their blobs need not be stored. */
export function treeWith(
  from: string | undefined,
  entries: [string, string][],
  store: GitOptions,
): Promise<string> {
  return withScratch(store, async (options) => {
    if (from) await git(["read-tree", from], options);
    await setEntries(entries, options);
    return gitValue(["write-tree", "--missing-ok"], options);
  });
}

/** The edits between two trees, or none when either is no longer stored. */
export async function editsIfKept(...args: Parameters<typeof editsBetween>): Promise<FileEdit[]> {
  return await unlessFailed(() => editsBetween(...args)) ?? [];
}

/** Two trees that differ by just these edits. */
export async function treesOfEdits(
  edits: FileEdit[],
  store: GitOptions,
): Promise<{ from: string; to: string }> {
  const [from, to] = await Promise.all(
    (["before", "after"] as const).map((side) =>
      treeWith(undefined, edits.map((edit) => [edit.path, edit[side]]), store)
    ),
  );
  return { from, to };
}
