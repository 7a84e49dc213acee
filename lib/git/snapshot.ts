// Records a work tree as a git tree, in vaultgate's store. The repo is only read.
import { unlessMissing } from "../base/errors.ts";
import { MIB, statOf } from "../base/read.ts";
import { setEntries } from "./edits.ts";
import { git, gitFailure, type GitOptions, gitPaths, gitValue, tryGit } from "./run.ts";
import { LARGE_FILE, storeOptions, type StoreOwner, withScratch } from "./store.ts";
import { listUntracked } from "./uncommitted.ts";
import type { WorkTree } from "./work_tree.ts";

/** More paths than this could overflow a command line. */
const MAX_PATHS = 400;
/** A snapshot is given up after this long, which leaves its hook the time to save a report. */
const SNAPSHOT_MS = 12_000;
/** Large files are hashed up to this much in all. The rest are known by their size and time. */
const HASHED_BYTES = 64 * MIB;

/** The flags that make git read NUL-separated paths from its input. */
export const PATHS_FROM_STDIN = ["--pathspec-from-file=-", "--pathspec-file-nul"];

async function updateIndex(flags: string[], paths: string[], options: GitOptions): Promise<void> {
  if (!paths.length) return;
  const input = `${paths.join("\0")}\0`;
  await git(["update-index", ...flags, "-z", "--stdin"], { ...options, input });
}

/**
 * Clears the assume-unchanged and skip-worktree flags, which hide a file's changes from git.
 * `listed` is the output of `ls-files -v`. Gives whether any file had such a flag.
 */
export async function clearSkipFlags(
  { root }: WorkTree,
  listed: string[],
  options: GitOptions,
): Promise<boolean> {
  const paths = listed
    .filter((line) => line[0] === "h" || (/^s/i.test(line) && statOf(`${root}/${line.slice(2)}`)))
    .map((line) => line.slice(2));
  await updateIndex(["--no-assume-unchanged"], paths, options);
  await updateIndex(["--no-skip-worktree"], paths, options);
  return paths.length > 0;
}

export function copyIndex({ gitDir }: WorkTree, to: string): void {
  const original = statOf(`${gitDir}/index`);
  if (!original) return;
  Deno.copyFileSync(`${gitDir}/index`, to);
  // Git re-reads files that are as new as the index, so the copy must not look newer.
  Deno.utimeSync(to, original.mtime!, original.mtime!);
}

/** Lets `update` change a copy of the repo's index, and gives the id of the tree that it then holds. */
async function writeTree(
  store: StoreOwner,
  workTree: WorkTree,
  update: (options: GitOptions) => Promise<void>,
): Promise<string> {
  const timed = { ...await storeOptions(store, workTree), deadline: Date.now() + SNAPSHOT_MS };
  return withScratch(timed, async (options) => {
    copyIndex(workTree, options.variables!.GIT_INDEX_FILE);
    await update(options);
    return gitValue(["write-tree", "--missing-ok"], options);
  });
}

/** Puts large files in the index by their ids alone, so that none is copied. */
async function addLarge(
  files: { path: string; info: Deno.FileInfo }[],
  options: GitOptions,
): Promise<void> {
  let budget = HASHED_BYTES;
  const entries: [string, string][] = [];
  for (const { path, info } of files.toSorted((a, b) => a.info.size - b.info.size)) {
    budget -= info.size;
    const stamp = `${info.size} ${info.mtime?.getTime()}`;
    const id = budget >= 0
      ? await gitValue(["hash-object", "--", path], options)
      : await gitValue(["hash-object", "--stdin"], { ...options, input: stamp });
    entries.push([path, `${info.mode! & 0o100 ? "100755" : "100644"} ${id}`]);
  }
  await setEntries(entries, options);
}

/** The pathspecs for every file except those. */
function allExcept(paths: string[]): string[] {
  return [".", ...paths.map((path) => `:(exclude,literal)${path}`)];
}

async function removeFromIndex(paths: string[], options: GitOptions): Promise<void> {
  if (!paths.length) return;
  const rm = ["rm", "-rfq", "--cached", "--ignore-unmatch", "--"];
  await git([...rm, ...paths.map((path) => `:(literal)${path}`)], options);
}

/** What a snapshot leaves out. Paths are from the work tree's top. */
export interface Exclusions {
  /** Files and folders that are always left out. */
  always: string[];
  /** Files that are left out for as long as they are untracked. */
  untracked: string[];
}

/**
 * The id of a tree that holds the work tree as it is now, with untracked files and without ignored
 * ones. Equal content gives an equal id, committed or not.
 */
export function snapshotRepo(
  store: StoreOwner,
  workTree: WorkTree,
  without: Exclusions,
): Promise<string> {
  return writeTree(store, workTree, async (options) => {
    const excluded = without.always.filter((path) => statOf(`${workTree.root}/${path}`));
    const list = (...args: string[]): Promise<string[]> =>
      gitPaths([...args, "-z", "--", ...allExcept(excluded)], options);
    const listChanged = (): Promise<string[]> =>
      list("diff-files", "--name-only", "--ignore-submodules=dirty");
    const [seen, listed] = await Promise.all([
      listChanged(),
      list("ls-files", "-vco", "--exclude-standard"),
    ]);
    const tracked = await clearSkipFlags(workTree, listed, options) ? await listChanged() : seen;
    const untracked = listed.filter((line) => line.startsWith("? ")).map((line) => line.slice(2));
    const skipped = new Set(without.untracked).intersection(new Set(untracked));
    const changed = [...tracked, ...untracked].filter((path) => !skipped.has(path));
    const large = changed.flatMap((path) => {
      const info = unlessMissing(() => Deno.lstatSync(`${workTree.root}/${path}`));
      return info?.isFile && info.size > LARGE_FILE ? { path, info } : [];
    });
    if (changed.length) {
      const args = ["add", "-A", "--ignore-errors", ...PATHS_FROM_STDIN];
      const notAdded = [...excluded, ...skipped, ...large.map(({ path }) => path)];
      const input = allExcept(notAdded).join("\0");
      const added = await tryGit(args, { ...options, input });
      // Exit 1 is for single paths that git cannot add, such as a nested repo with no commit.
      if (added.code > 1) throw gitFailure(args, added, options);
      await addLarge(large, options);
    }
    await removeFromIndex(excluded, options);
  });
}

/** The tree that `snapshotRepo` gives for a clean checkout of the commit. */
export async function snapshotCommit(
  store: StoreOwner,
  workTree: WorkTree,
  commit: string,
  without: string[],
): Promise<string> {
  return withScratch(await storeOptions(store, workTree), async (options) => {
    await git(["read-tree", commit], options);
    await removeFromIndex(without, options);
    return gitValue(["write-tree", "--missing-ok"], options);
  });
}

/** Which files a partial snapshot reads. Paths are from the work tree's top. */
export interface Selection {
  /** Where to look for untracked files. Everywhere, when it is absent. */
  within?: string[];
  /** Chooses among the files that are untracked or may differ from the index. */
  choose(paths: string[]): string[];
}

export interface PartialSnapshot {
  tree: string;
  /** The chosen untracked files that were too large to read, and are not in the tree. */
  large: string[];
}

/** A tree with the chosen files as they are now, and every other file as it is in the index. */
export async function snapshotSome(
  store: StoreOwner,
  workTree: WorkTree,
  { within, choose }: Selection,
): Promise<PartialSnapshot> {
  const large: string[] = [];
  const tree = await writeTree(store, workTree, async (options) => {
    await clearSkipFlags(workTree, await gitPaths(["ls-files", "-vz"], options), options);
    const diff = ["diff-files", "-z", "--name-status", "--no-renames", "--ignore-submodules=dirty"];
    const [differing, untracked] = await Promise.all([
      git(diff, options),
      within?.length === 0
        ? []
        : listUntracked(options, within && within.length <= MAX_PATHS ? within : []),
    ]);
    const tracked = [...differing.matchAll(/(\w)\0([^\0]+)\0/g)];
    const withStatus = (wanted: string): Set<string> =>
      new Set(tracked.filter(([, status]) => status === wanted).map(([, , path]) => path));
    const deleted = withStatus("D");
    // No tree can be written while a file is unmerged, so those are always read.
    const chosen = [...new Set([...choose(tracked.map(([, , path]) => path)), ...withStatus("U")])];
    const added: string[] = [];
    for (const path of choose(untracked)) {
      const size = unlessMissing(() => Deno.lstatSync(`${workTree.root}/${path}`))?.size ?? 0;
      (size > LARGE_FILE ? large : added).push(path);
    }
    const present = [...chosen.filter((path) => !deleted.has(path)), ...added];
    await updateIndex(["--force-remove"], chosen.filter((path) => deleted.has(path)), options);
    await updateIndex(["--add", "--remove", "--replace"], present, options);
  });
  return { tree, large };
}
