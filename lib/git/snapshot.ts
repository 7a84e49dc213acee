// Records a work tree as a git tree, in a store of vaultgate's own. The repo is only read.
import { digest } from "../vault/digest.ts";
import { Failure } from "../vault/failure.ts";
import { below } from "../vault/paths.ts";
import { statOf } from "../vault/read.ts";
import type { Workspace } from "../vault/workspace.ts";
import { remove } from "../vault/write.ts";
import type { Checkout } from "./checkout.ts";
import { git, type GitOptions, tryGit } from "./run.ts";

/** Options under which git sees the repo's objects and the store's, and writes only to the store. */
export async function storeOptions(
  { state, env }: Workspace,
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

/**
 * The id of a tree that holds the work tree as it is now, with untracked files, and without ignored
 * ones or the folders in `without`. Equal content gives an equal id, committed or not.
 */
export async function snapshotRepo(
  workspace: Workspace,
  checkout: Checkout,
  without: string[],
): Promise<string> {
  const store = await storeOptions(workspace, checkout);
  const index = `${store.variables!.GIT_OBJECT_DIRECTORY}/index-${crypto.randomUUID()}`;
  const options = { ...store, variables: { ...store.variables, GIT_INDEX_FILE: index } };
  const run = ["-c", "core.splitIndex=false", "-c", "core.safecrlf=false"];
  const left = without.filter(statOf).flatMap((path) => below(checkout.root, path) || []);
  try {
    const original = statOf(`${checkout.gitDir}/index`);
    if (original) {
      Deno.copyFileSync(`${checkout.gitDir}/index`, index);
      // Git re-reads files that are as new as the index, so the copy must not look newer.
      Deno.utimeSync(index, original.mtime!, original.mtime!);
    }
    const excluded = left.map((path) => `:(exclude,literal)${path}`);
    const added = await tryGit(
      [...run, "add", "-A", "--ignore-errors", "--", ".", ...excluded],
      options,
    );
    // Exit 1 is for single paths that git cannot add, such as a nested repo with no commit.
    if (added.code > 1) {
      throw new Failure(`Cannot snapshot "${checkout.root}": ${added.stderr.trim()}`);
    }
    if (left.length) {
      const paths = left.map((path) => `:(literal)${path}`);
      await git([...run, "rm", "-rfq", "--cached", "--ignore-unmatch", "--", ...paths], options);
    }
    return (await git([...run, "write-tree"], options)).trim();
  } finally {
    remove(index);
  }
}
