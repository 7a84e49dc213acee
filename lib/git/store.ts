// vaultgate keeps its own object store for each repo. Git reads objects from the store and the
// repo, and writes only to the store.
import { digest } from "../base/digest.ts";
import type { Environment } from "../base/environment.ts";
import { listFolder, MIB, statOf } from "../base/read.ts";
import { remove } from "../base/write.ts";
import type { WorkTree } from "./work_tree.ts";
import { git, gitLines, type GitOptions } from "./run.ts";

/** `state` is the folder that holds the stores. */
export interface StoreOwner {
  state: string;
  env: Environment;
}

/** A file over this size is never copied into a store, or shown. */
export const LARGE_FILE = 4 * MIB;

/** No hook runs for longer than this, so an older scratch folder was left by a killed one. */
const SCRATCH_MS = 120_000;

export async function storeOptions(
  { state, env }: StoreOwner,
  workTree: WorkTree,
): Promise<GitOptions> {
  const objects = `${state}/snapshots/${await digest(workTree.commonDir)}`;
  Deno.mkdirSync(objects, { recursive: true });
  const variables = {
    GIT_OBJECT_DIRECTORY: objects,
    // Quoted, since a colon would otherwise split the path.
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(`${workTree.commonDir}/objects`),
  };
  const off = ["core.splitIndex", "core.safecrlf", "core.sparseCheckout", "index.sparse"];
  const config = [
    ...off.map((key) => `${key}=false`),
    "core.hooksPath=/dev/null",
    `core.bigFileThreshold=${LARGE_FILE}`,
  ];
  return { cwd: workTree.root, env, variables, config };
}

function storeOf(options: GitOptions): string {
  return options.variables!.GIT_OBJECT_DIRECTORY;
}

/** Runs `action` with a scratch folder, which also holds git's index and what LFS would copy. */
export async function withScratch<T>(
  store: GitOptions,
  action: (options: GitOptions, folder: string) => Promise<T>,
): Promise<T> {
  const parent = `${storeOf(store)}/scratch`;
  Deno.mkdirSync(parent, { recursive: true });
  for (const { name } of listFolder(parent)) {
    if (Date.now() - Number(statOf(`${parent}/${name}`)?.mtime) > SCRATCH_MS) {
      remove(`${parent}/${name}`);
    }
  }
  const folder = Deno.makeTempDirSync({ dir: parent });
  const variables = { ...store.variables, GIT_INDEX_FILE: `${folder}/index` };
  const config = [...store.config!, `lfs.storage=${folder}`];
  try {
    return await action({ ...store, variables, config }, folder);
  } finally {
    remove(folder);
  }
}

/** The size of each object. One that is not stored has none. */
export async function objectSizes(
  ids: string[],
  options: GitOptions,
): Promise<Map<string, number>> {
  if (!ids.length) return new Map();
  const input = `${[...new Set(ids)].join("\n")}\n`;
  const listed = await git(["cat-file", "--batch-check"], { ...options, input });
  return new Map(
    [...listed.matchAll(/^(\w+) \w+ (\d+)$/gm)].map(([, id, size]) => [id, Number(size)]),
  );
}

/** Copies blobs, as one pack, into another folder of git objects. */
export async function copyBlobs(
  ids: string[],
  objects: string,
  options: GitOptions,
): Promise<void> {
  if (!ids.length) return;
  const input = `${[...new Set(ids)].join("\n")}\n`;
  const { GIT_OBJECT_DIRECTORY: own, GIT_ALTERNATE_OBJECT_DIRECTORIES: others } =
    options.variables ?? {};
  // Git writes a temporary file among its own objects, which must be on the same disk as the pack.
  const variables = {
    GIT_OBJECT_DIRECTORY: objects,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: [JSON.stringify(own), others].filter(Boolean).join(":"),
  };
  await git(["pack-objects", "-q", `${objects}/pack/pack`], { ...options, variables, input });
}

/** Puts blobs where `pruneStore` does not delete them. */
export function keepInStore(ids: string[], options: GitOptions): Promise<void> {
  return copyBlobs(ids, storeOf(options), options);
}

/** Deletes the loose objects that the store holds, apart from `trees` and all that they hold. */
export async function pruneStore(trees: string[], options: GitOptions): Promise<void> {
  const store = storeOf(options);
  // List the objects first, so that those which a concurrent snapshot adds are not deleted.
  const entries = listFolder(store).filter(({ name }) => name !== "scratch");
  const loose = entries.filter(({ name }) => name.length === 2)
    .flatMap(({ name }) => listFolder(`${store}/${name}`).map((file) => name + file.name));
  const args = ["rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--stdin"];
  const present = [...(await objectSizes(trees, options)).keys()];
  const kept = new Set(
    present.length ? await gitLines(args, { ...options, input: `${present.join("\n")}\n` }) : [],
  );
  for (const id of loose) if (!kept.has(id)) remove(`${store}/${id.slice(0, 2)}/${id.slice(2)}`);
}

/** Makes git ignore `.gitattributes`, with which a branch could mark its source as binary. */
export function withoutAttributes(store: GitOptions, { gitDir }: WorkTree): GitOptions {
  const folder = storeOf(store);
  const variables = {
    GIT_DIR: gitDir,
    GIT_WORK_TREE: folder,
    GIT_INDEX_FILE: `${folder}/no-index`,
  };
  return { ...store, cwd: folder, variables: { ...store.variables, ...variables } };
}

/** Those of the paths that LFS stores. A snapshot has only a pointer for them. */
export async function listLfsPaths(paths: string[], options: GitOptions): Promise<Set<string>> {
  const input = paths.map((path) => `${path}\0`).join("");
  const listed = await git(["check-attr", "-z", "--stdin", "filter"], { ...options, input });
  return new Set([...listed.matchAll(/([^\0]+)\0filter\0lfs\0/g)].map(([, path]) => path));
}
