// Lists the uncommitted files when a session begins, and when each turn ends and begins.
import { unlessFailed } from "../../base/errors.ts";
import { statOf } from "../../base/read.ts";
import { isRebuilt } from "../../git/ignored.ts";
import { readStatus, type StatusEntry } from "../../git/status.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import {
  callersWorktree,
  type Checkout,
  checkoutsOf,
  codeFilter,
  listEditedFiles,
} from "../checkouts/checkouts.ts";
import {
  changeEarlierRecord,
  type EarlierFiles,
  readEarlierRecord,
  recordedAt,
} from "./earlier_files.ts";

/** Shorter content, such as `{}`, is in many files that have nothing to do with each other. */
const LEAST_BYTES = 8;

/** What is uncommitted or ignored in the work tree that those checkouts share. */
interface Listing {
  root: string;
  checkouts: Checkout[];
  entries: StatusEntry[];
}

/** A work tree that git cannot read is left out. */
async function listWorkTrees(workspace: Workspace): Promise<Listing[]> {
  const all = checkoutsOf(workspace, undefined, callersWorktree(workspace));
  const byRoot = Map.groupBy(all, ({ workTree }) => workTree.root);
  const flags = ["--ignore-submodules", "--ignored=matching"];
  const listings = [...byRoot].map(async ([root, checkouts]) => {
    const entries = await unlessFailed(() => readStatus({ cwd: root, env: workspace.env }, flags));
    return entries ? [{ root, checkouts, entries }] : [];
  });
  return (await Promise.all(listings)).flat();
}

/** Adds the files that were not there when the last turn ended. */
async function addPersonsFiles(
  workspace: Workspace,
  session: string,
  files: EarlierFiles,
  { root, checkouts, entries }: Listing,
): Promise<void> {
  const filters = checkouts.map((checkout) => codeFilter(workspace, checkout));
  // A session that is resumed still knows the files that its edit tools wrote.
  const written = checkouts.flatMap((each) => listEditedFiles(workspace, [session], each));
  const known = new Set([...written, ...files.atRest ?? []]);
  delete files.atRest;
  const added = entries.filter(({ path, kind }) =>
    !known.has(path) && filters.some((isCode) => isCode(path)) &&
    !(kind === "ignored" && isRebuilt(path))
  );
  for (const [kind, each] of Map.groupBy(added, ({ kind }) => kind)) {
    files[kind] = [...new Set([...files[kind], ...each.map(({ path }) => path)])];
  }
  const paths = [...files.ignored, ...files.untracked];
  if (!paths.length) return;
  const { blobOf } = await import("../../git/edits.ts");
  const { chooseFiles, hashFiles } = await import("./outside_git.ts");
  // What changed before the last turn ended is either known already, or an agent's.
  const since = recordedAt(workspace, session);
  // A move changes only the second time, which Deno gives in whole seconds.
  const isNew = ({ mtime, ctime }: Deno.FileInfo): boolean =>
    Math.max(Number(mtime), Number(ctime)) >= since;
  const { modes } = chooseFiles(root, paths, (_, info) => info.size >= LEAST_BYTES && isNew(info));
  for (const [path, entry] of await unlessFailed(() => hashFiles(workspace, root, modes)) ?? []) {
    files.contents[blobOf(entry)] = path;
    const permissions = (statOf(`${root}/${path}`)?.mode ?? 0) & 0o777;
    if (permissions & 0o004) delete files.permissions[path];
    else files.permissions[path] = permissions;
  }
}

/** A session that has a record keeps it. */
export async function recordSessionStart(workspace: Workspace, session: string): Promise<void> {
  if (recordedAt(workspace, session)) return;
  const listings = await listWorkTrees(workspace);
  await changeEarlierRecord(workspace, session, async (record) => {
    for (const each of listings) {
      const lists = { untracked: [], modified: [], ignored: [], addedByAgent: [] };
      const files = { ...lists, contents: {}, permissions: {} };
      await addPersonsFiles(workspace, session, files, each);
      record[each.root] = { ...files, atRest: each.entries.map(({ path }) => path) };
    }
  });
}

/** Call it when a turn ends with nothing still at work. */
export async function recordTurnEnd(workspace: Workspace, session: string): Promise<void> {
  if (!recordedAt(workspace, session)) return;
  const listings = await listWorkTrees(workspace);
  await changeEarlierRecord(workspace, session, (record) => {
    for (const { root, entries } of listings) {
      if (record[root]) record[root].atRest = entries.map(({ path }) => path);
    }
  });
}

/** Call it when the person starts a turn. What has appeared since the last one ended is theirs. */
export async function recordTurnStart(workspace: Workspace, session: string): Promise<void> {
  if (!Object.values(readEarlierRecord(workspace, session)).some(({ atRest }) => atRest)) return;
  const listings = await listWorkTrees(workspace);
  await changeEarlierRecord(workspace, session, async (record) => {
    for (const each of listings.filter(({ root }) => record[root]?.atRest)) {
      await addPersonsFiles(workspace, session, record[each.root], each);
    }
  });
}
