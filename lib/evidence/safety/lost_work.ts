// Finds the uncommitted work that a work tree and its index held at one moment, and no longer hold.
import { blobOf, editsIfKept, type FileEdit, isAbsent } from "../../git/edits.ts";
import { findSharedLines } from "../../git/lines.ts";
import { gitLines, type GitOptions } from "../../git/run.ts";
import { objectSizes, storeOptions } from "../../git/store.ts";
import {
  listStaged,
  listUncommitted,
  type UncommittedFile,
  type WorkState,
} from "../../git/uncommitted.ts";
import type { Snapshot } from "../../ledger/events.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Checkout, codeFilter } from "../checkouts/checkouts.ts";
import { keepLostFiles, listRescues, type LostFile } from "./rescues.ts";

/** Past this many changed files, one counts as lost without a look at its lines. */
const MAX_COMPARED = 100;
/** So many of the branches with the latest commits are searched for a lost version. */
const SEARCHED_BRANCHES = 5;

export interface LossQuestion {
  before: WorkState;
  after: Snapshot;
  /** Commits that also count as keeping a version, such as those of the stash. */
  keptIn?: string[];
  /**
   * The version of a file that holds the work to look for, or `undefined` if losing it needs no
   * word. `isGone` says that nothing uncommitted is left of it.
   */
  findWorkIn(file: UncommittedFile, isGone: boolean): string | undefined;
}

/** The blobs that the commits, and the latest branches, have at those paths. */
async function listCommittedBlobs(
  paths: string[],
  commits: string[],
  options: GitOptions,
): Promise<Set<string>> {
  const latest = [
    "--sort=-committerdate",
    `--count=${SEARCHED_BRANCHES}`,
    "--format=%(objectname)",
  ];
  const tips = await gitLines(["for-each-ref", ...latest, "refs/heads"], options);
  const names = ["HEAD", ...commits, ...tips].flatMap((commit) =>
    paths.map((path) => `${commit}:${path}`)
  );
  return new Set((await objectSizes(names, options)).keys());
}

/** The versions that are nowhere in the work tree, the index or a commit, even under another name. */
async function listVanished(
  { before, keptIn = [] }: LossQuestion,
  edits: FileEdit[],
  options: GitOptions,
): Promise<UncommittedFile[]> {
  const changed = new Set(edits.map(({ path }) => path));
  const all = await listUncommitted(before, options);
  const inWorkTree = new Map(all.filter(({ staged }) => !staged).map((each) => [each.path, each]));
  const touched = all.filter(({ path, entry }) =>
    changed.has(path) || inWorkTree.get(path)?.entry !== entry
  );
  if (!touched.length) return [];
  const [staged, committed] = await Promise.all([
    listStaged(options),
    listCommittedBlobs(touched.map(({ path }) => path), keptIn, options),
  ]);
  const stillStaged = Object.entries(staged).flatMap(([path, entry]) =>
    before.staged[path] === entry ? entry : []
  );
  const present = [...stillStaged, ...edits.map((edit) => edit.after)].map(blobOf);
  const kept = committed.union(new Set(present));
  return touched.filter(({ entry }) => !kept.has(blobOf(entry)));
}

async function findLostFiles(
  question: LossQuestion,
  options: GitOptions,
): Promise<LostFile[]> {
  const { before, after, findWorkIn } = question;
  if (before.tree === after.tree && !Object.keys(before.staged).length) return [];
  const edits = await editsIfKept(before.tree, after.tree, options);
  const changes = new Map(edits.map((edit) => [edit.path, edit]));
  const lost: LostFile[] = [];
  let compared = 0;
  for (const file of await listVanished(question, edits, options)) {
    const { path, entry, committed, staged } = file;
    const change = changes.get(path);
    // A staged version that differed from the work tree's is work of its own.
    const now = change?.before === entry ? change.after : committed;
    const isGone = now === committed || isAbsent(now);
    const version = findWorkIn(file, isGone);
    if (!version || version === committed) continue;
    const shared = !isGone && compared++ < MAX_COMPARED &&
      await findSharedLines({ base: committed, version }, [entry, now], options);
    if (!shared || !shared[0].isSubsetOf(shared[1])) lost.push({ path, entry, staged });
  }
  return lost;
}

/** Keeps what was lost from a checkout since the time `since`, unless a rescue already has it. */
export async function rescueLostWork(
  workspace: Workspace,
  checkout: Checkout,
  { cause, since, ...question }: LossQuestion & { cause: string; since: number },
): Promise<void> {
  const { workTree } = checkout;
  const lost = await findLostFiles(question, await storeOptions(workspace, workTree));
  if (!lost.length) return;
  const keyOf = ({ path, entry }: LostFile): string => `${entry} ${path}`;
  const recent = listRescues(workspace).filter(({ root, at }) =>
    root === workTree.root && Date.parse(at) >= since
  );
  const kept = new Set(recent.flatMap(({ files, missing }) => [...files.map(keyOf), ...missing]));
  const isCode = codeFilter(workspace, checkout);
  const unkept = lost.filter((file) =>
    isCode(file.path) && !kept.has(keyOf(file)) && !kept.has(file.path)
  );
  await keepLostFiles(workspace, workTree, cause, unkept);
}
