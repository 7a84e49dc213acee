// Records a work tree as a git tree, in a store of vaultgate's own. The repo is only read.
import { digest } from "../base/digest.ts";
import type { Environment } from "../base/environment.ts";
import { Failure, unlessMissing } from "../base/errors.ts";
import { below } from "../base/paths.ts";
import { MIB, statOf } from "../base/read.ts";
import { remove } from "../base/write.ts";
import type { Checkout } from "./checkout.ts";
import { git, type GitOptions, gitValue, tryGit } from "./run.ts";

/** `state` is the folder that holds the snapshots. */
type Store = { state: string; env: Environment };

/** Options under which git sees the repo's objects and the store's, and writes only to the store. */
export async function storeOptions(
  { state, env }: Store,
  checkout: Checkout,
): Promise<GitOptions> {
  const objects = `${state}/snapshots/${await digest(checkout.commonDir)}`;
  Deno.mkdirSync(objects, { recursive: true });
  const variables = {
    GIT_OBJECT_DIRECTORY: objects,
    // Quoted, since a colon would otherwise split the path.
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(`${checkout.commonDir}/objects`),
  };
  return { cwd: checkout.root, env, variables };
}

const SETTINGS = ["-c", "core.splitIndex=false", "-c", "core.safecrlf=false"];
/** More paths than this could overflow a command line. */
const MAX_PATHS = 400;
/** An untracked file over this size is a dump or a build, and takes long to hash. */
const LARGE = 4 * MIB;

async function updateIndex(flags: string[], paths: string[], options: GitOptions): Promise<void> {
  if (!paths.length) return;
  const input = `${paths.join("\0")}\0`;
  await git([...SETTINGS, "update-index", ...flags, "-z", "--stdin"], { ...options, input });
}

/** Git does not look at a file that is marked as unchanged or as outside a sparse checkout. */
async function clearSkipFlags({ root }: Checkout, options: GitOptions): Promise<void> {
  const listed = await git(["ls-files", "-vz"], options);
  const paths = [...listed.matchAll(/(?<=^|\0)([hsS]) ([^\0]+)/g)]
    .filter(([, flag, path]) => flag === "h" || statOf(`${root}/${path}`))
    .map(([, , path]) => path);
  await updateIndex(["--no-assume-unchanged"], paths, options);
  await updateIndex(["--no-skip-worktree"], paths, options);
}

/** Lets `update` change a copy of the repo's index, and gives the id of the tree that it then holds. */
async function treeAfter(
  store: Store,
  checkout: Checkout,
  update: (options: GitOptions) => Promise<void>,
): Promise<string> {
  const base = await storeOptions(store, checkout);
  const index = `${base.variables!.GIT_OBJECT_DIRECTORY}/index-${crypto.randomUUID()}`;
  const options = { ...base, variables: { ...base.variables, GIT_INDEX_FILE: index } };
  try {
    const original = statOf(`${checkout.gitDir}/index`);
    if (original) {
      Deno.copyFileSync(`${checkout.gitDir}/index`, index);
      // Git re-reads files that are as new as the index, so the copy must not look newer.
      Deno.utimeSync(index, original.mtime!, original.mtime!);
      await clearSkipFlags(checkout, options);
    }
    await update(options);
    return await gitValue([...SETTINGS, "write-tree"], options);
  } finally {
    remove(index);
  }
}

/**
 * The id of a tree that holds the work tree as it is now, with untracked files, and without ignored
 * ones or the folders in `without`. Equal content gives an equal id, committed or not.
 */
export function snapshotRepo(
  store: Store,
  checkout: Checkout,
  without: string[],
): Promise<string> {
  return treeAfter(store, checkout, async (options) => {
    const left = without.filter(statOf).flatMap((path) => below(checkout.root, path) || []);
    const excluded = left.map((path) => `:(exclude,literal)${path}`);
    const add = [...SETTINGS, "add", "-A", "--ignore-errors"];
    const added = await tryGit([...add, "--", ".", ...excluded], options);
    // Exit 1 is for single paths that git cannot add, such as a nested repo with no commit.
    if (added.code > 1) {
      throw new Failure(`Cannot snapshot "${checkout.root}": ${added.stderr.trim()}`);
    }
    if (!left.length) return;
    const rm = [...SETTINGS, "rm", "-rfq", "--cached", "--ignore-unmatch"];
    await git([...rm, "--", ...left.map((path) => `:(literal)${path}`)], options);
  });
}

/** Which files a partial snapshot reads. Paths are from the checkout's top. */
export interface Selection {
  /** Where to look for untracked files. Everywhere, when it is absent. */
  within?: string[];
  /** Picks from the files that are untracked or may differ from the index. */
  choose(paths: string[]): string[];
}

export interface PartialSnapshot {
  tree: string;
  /** The chosen untracked files that were too large to read, and are not in the tree. */
  large: string[];
}

async function untrackedFiles(
  within: string[] | undefined,
  options: GitOptions,
): Promise<string[]> {
  if (within?.length === 0) return [];
  const paths = within && within.length <= MAX_PATHS ? within : [];
  const literal = paths.map((path) => `:(literal)${path}`);
  const listed = await git(["ls-files", "-zo", "--exclude-standard", "--", ...literal], options);
  // A nested repo is listed as a folder.
  return listed.split("\0").filter((path) => path && !path.endsWith("/"));
}

/** A tree with the chosen files as they are now, and every other file as it is in the index. */
export async function snapshotSome(
  store: Store,
  checkout: Checkout,
  { within, choose }: Selection,
): Promise<PartialSnapshot> {
  const large: string[] = [];
  const tree = await treeAfter(store, checkout, async (options) => {
    const diff = ["diff-files", "-z", "--name-status", "--no-renames", "--ignore-submodules=dirty"];
    const [differing, untracked] = await Promise.all([
      git(diff, options),
      untrackedFiles(within, options),
    ]);
    const tracked = [...differing.matchAll(/(\w)\0([^\0]+)\0/g)];
    const withStatus = (wanted: string): Set<string> =>
      new Set(tracked.filter(([, status]) => status === wanted).map(([, , path]) => path));
    const deleted = withStatus("D");
    // No tree can be written while a file is unmerged, so those are always read.
    const chosen = [...new Set([...choose(tracked.map(([, , path]) => path)), ...withStatus("U")])];
    const added: string[] = [];
    for (const path of choose(untracked)) {
      const size = unlessMissing(() => Deno.lstatSync(`${checkout.root}/${path}`))?.size ?? 0;
      (size > LARGE ? large : added).push(path);
    }
    const present = [...chosen.filter((path) => !deleted.has(path)), ...added];
    await updateIndex(["--force-remove"], chosen.filter((path) => deleted.has(path)), options);
    await updateIndex(["--add", "--remove", "--replace"], present, options);
  });
  return { tree, large };
}
