// Changes as whole-file edits, which can be applied to another tree.
import { Failure } from "../base/errors.ts";
import { git, type GitOptions, gitValue } from "./run.ts";
import { withScratch } from "./store.ts";

/** A file's content before and after a change, as `<mode> <blob>`. The blob of an absent file is zeros. */
export interface FileEdit {
  path: string;
  before: string;
  after: string;
}

const RAW_DIFF = ["diff-tree", "-r", "--raw", "-z", "--no-renames"];

function parseRaw(output: string): FileEdit[] {
  return [...output.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]*)\0/g)]
    .map(([, oldMode, newMode, oldBlob, newBlob, path]) => ({
      path,
      before: `${oldMode} ${oldBlob}`,
      after: `${newMode} ${newBlob}`,
    }));
}

export async function editsBetween(
  from: string,
  to: string,
  options: GitOptions,
): Promise<FileEdit[]> {
  return from === to
    ? []
    : parseRaw(await git([...RAW_DIFF, "--end-of-options", from, to], options));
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
  return new Map(
    [...listed.matchAll(/(\d+) \w+ (\w+)\t([^\0]*)\0/g)].map((
      [, mode, blob, path],
    ) => [path, `${mode} ${blob}`]),
  );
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
export function editsIfKept(from: string, to: string, options: GitOptions): Promise<FileEdit[]> {
  return editsBetween(from, to, options).catch((error) => {
    if (error instanceof Failure) return [];
    throw error;
  });
}
