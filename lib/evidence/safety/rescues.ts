// Keeps uncommitted work that was removed or overwritten, and brings it back. Each rescue is a folder
// of the working state with its own git objects, so neither `git gc` nor a closing plan frees it.
import { Failure } from "../../base/errors.ts";
import { formatJson, isString, listOf, objectWith } from "../../base/json.ts";
import { readState } from "../../base/json_state.ts";
import { ancestors } from "../../base/paths.ts";
import { folderNames, statOf } from "../../base/read.ts";
import { inOrder, oneLine, someOf, timestamp } from "../../base/text.ts";
import { remove, writeFile } from "../../base/write.ts";
import { blobOf, entriesOf, setEntries } from "../../git/edits.ts";
import { commitAt } from "../../git/log.ts";
import { git } from "../../git/run.ts";
import { snapshotRepo } from "../../git/snapshot.ts";
import {
  copyBlobs,
  LARGE_FILE,
  listLfsPaths,
  objectSizes,
  storeOptions,
  withScratch,
} from "../../git/store.ts";
import { listStaged, listUncommitted } from "../../git/uncommitted.ts";
import { type WorkTree, workTreeAt } from "../../git/work_tree.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { readEarlierFiles } from "./earlier_files.ts";
import { chooseFiles, hashFiles } from "./outside_git.ts";

const KEPT_DAYS = 30;
const DAY_MS = 86_400_000;

/** One lost version of a file. Its path is from the work tree's top. */
export interface LostFile {
  path: string;
  /** Its content, as `<mode> <blob>`. */
  entry: string;
  /** Set for the version that was in the index. */
  staged?: boolean;
  /** Set when the blob has the bytes that were on disk, and not what a filter made of them. */
  isRaw?: boolean;
  /** Set for a file that other users could not read. */
  permissions?: number;
}

export interface Rescue {
  id: string;
  at: string;
  /** The top of the work tree. */
  root: string;
  /** The start of a sentence that says what happened. */
  cause: string;
  session?: string;
  files: LostFile[];
  /** The paths of lost files of which there is no copy. */
  missing: string[];
}

const isRescue = objectWith<Rescue>({
  id: isString,
  at: isString,
  root: isString,
  cause: isString,
  files: listOf(objectWith<LostFile>({ path: isString, entry: isString })),
  missing: listOf(isString),
});

function rescuesFolder({ state }: Pick<Workspace, "state">): string {
  return `${state}/rescued`;
}

/** The rescues that are kept, oldest first. */
export function listRescues(workspace: Pick<Workspace, "state">): Rescue[] {
  const folder = rescuesFolder(workspace);
  return folderNames(folder).flatMap((id) =>
    readState(`${folder}/${id}/rescue.json`, isRescue) ?? []
  )
    .sort((a, b) => inOrder(a.at, b.at));
}

function removeExpired(workspace: Workspace): void {
  const oldest = workspace.env.now().getTime() - KEPT_DAYS * DAY_MS;
  for (const { id, at } of listRescues(workspace)) {
    if (Date.parse(at) < oldest) remove(`${rescuesFolder(workspace)}/${id}`);
  }
}

/** Names what was lost, and the command that brings it back. */
export function describeRescue({ id, at, root, cause, files, missing }: Rescue): string {
  const names = Map.groupBy(files, ({ path }) => path).entries().map(([path, versions]) =>
    versions.every(({ staged }) => staged) ? `${path} (as staged)` : path
  ).toArray();
  const until = timestamp(new Date(Date.parse(at) + KEPT_DAYS * DAY_MS)).slice(0, 10);
  return oneLine([
    `${cause} in "${root}": ${someOf([...names, ...missing], 12)}.`,
    ...files.length ? [`\`vaultgate restore ${id}\` brings it back, until ${until}.`] : [],
    ...missing.length
      ? [`There is no copy of ${someOf(missing, 12)}: files over 4 MiB or in LFS are not kept.`]
      : [],
  ].join(" "));
}

/** A sentence for each loss of uncommitted work in a session, or in a run of `plan:run`. */
export function describeLostWork(workspace: Workspace, session: string): string[] {
  return listRescues(workspace).filter((each) => each.session === session).map(describeRescue);
}

/** Like `describeLostWork`, but names each loss only once. The client shows no notice from inside a subagent, so Stop repeats them. */
export function takeLossNotices(workspace: Workspace, session: string): string[] {
  const markerOf = ({ id }: Rescue): string => `${rescuesFolder(workspace)}/${id}/named`;
  const unnamed = listRescues(workspace).filter((each) =>
    each.session === session && !statOf(markerOf(each))
  );
  for (const rescue of unnamed) writeFile(markerOf(rescue), "");
  return unnamed.map(describeRescue);
}

/** Copies lost files out of the snapshot store, and tells the person. */
export async function keepLostFiles(
  workspace: Workspace,
  workTree: WorkTree,
  cause: string,
  lost: LostFile[],
): Promise<void> {
  if (!lost.length) return;
  const { env } = workspace;
  const options = await storeOptions(workspace, workTree);
  const [sizes, inLfs] = await Promise.all([
    objectSizes(lost.map(({ entry }) => blobOf(entry)), options),
    listLfsPaths(lost.map(({ path }) => path), options),
  ]);
  const isStored = ({ path, entry, staged, isRaw }: LostFile): boolean =>
    sizes.has(blobOf(entry)) && (staged || isRaw || !inLfs.has(path));
  const known = readEarlierFiles(workspace, workTree.root)?.permissions;
  const rescue: Rescue = {
    id: crypto.randomUUID().slice(0, 8),
    at: env.now().toISOString(),
    root: workTree.root,
    cause,
    session: env.session,
    files: lost.filter(isStored).map((file) => ({ ...file, permissions: known?.[file.path] })),
    missing: lost.filter((file) => !isStored(file)).map(({ path }) => path),
  };
  const folder = `${rescuesFolder(workspace)}/${rescue.id}`;
  Deno.mkdirSync(`${folder}/pack`, { recursive: true });
  await copyBlobs(rescue.files.map(({ entry }) => blobOf(entry)), folder, options);
  writeFile(`${folder}/rescue.json`, formatJson(rescue));
  env.warn(describeRescue(rescue));
  removeExpired(workspace);
}

/** The uncommitted versions that restoring those files would replace. */
async function listReplaced(
  workspace: Workspace,
  workTree: WorkTree,
  files: LostFile[],
): Promise<LostFile[]> {
  const options = await storeOptions(workspace, workTree);
  const tree = await snapshotRepo(workspace, workTree, { always: [], untracked: [] });
  const head = await commitAt("HEAD", options);
  const present = await listUncommitted({ head, tree, staged: await listStaged(options) }, options);
  const restored = Map.groupBy(files, ({ path }) => path);
  // No snapshot has an ignored file.
  const inTree = await entriesOf(tree, options);
  const { modes, excess } = chooseFiles(
    workTree.root,
    [...restored.keys()],
    (path, { size }) => !inTree.has(path) || size > LARGE_FILE,
  );
  if (excess) {
    throw new Failure(
      `Cannot restore over "${workTree.root}/${excess}": no copy of it can be kept. Move it away first.`,
    );
  }
  const ignored = await hashFiles(workspace, workTree.root, modes, { store: true });
  const all: LostFile[] = [
    ...present,
    ...[...ignored].map(([path, entry]) => ({ path, entry, isRaw: true })),
  ];
  return all.filter(({ path, entry, staged }) =>
    restored.get(path)?.some((file) => !file.staged === !staged && file.entry !== entry) ||
    // A file that comes back also takes the place of a folder with its name.
    [...ancestors(`/${path}`)].some((folder) =>
      folder !== `/${path}` && restored.has(folder.slice(1))
    )
  );
}

/** Puts each file back in the work tree or the index. What that replaces is kept in its turn. */
export async function restoreRescue(workspace: Workspace, id: string): Promise<Rescue> {
  const rescue = listRescues(workspace).find((each) => each.id === id);
  if (!rescue) {
    throw new Failure(
      `Cannot find the kept work "${id}". \`vaultgate restore\` lists what is kept.`,
    );
  }
  const { root, files } = rescue;
  const workTree = workTreeAt(root);
  if (!workTree) throw new Failure(`Cannot restore ${id}: no git repo is at "${root}".`);
  const own = { cwd: root, env: workspace.env };
  const variables = { GIT_OBJECT_DIRECTORY: `${rescuesFolder(workspace)}/${id}` };
  const blobs = files.map(({ entry }) => blobOf(entry));
  await copyBlobs(blobs, `${workTree.commonDir}/objects`, { ...own, variables });
  const replaced = await listReplaced(workspace, workTree, files);
  await keepLostFiles(workspace, workTree, "Restoring replaced newer work", replaced);

  const entriesIn = (staged: boolean): [string, string][] =>
    files.filter((file) => Boolean(file.staged) === staged).map(({ path, entry }) => [path, entry]);
  await withScratch(await storeOptions(workspace, workTree), async (scratch) => {
    await setEntries(entriesIn(false), scratch);
    await git(["checkout-index", "--force", "--all"], scratch);
  });
  for (const { path, staged, permissions } of files) {
    if (permissions && !staged) Deno.chmodSync(`${root}/${path}`, permissions);
  }
  await setEntries(entriesIn(true), own);
  return rescue;
}
