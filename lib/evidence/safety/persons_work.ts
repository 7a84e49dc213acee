// Keeps what the person had uncommitted before a plan out of what the plan ships.
import { unlessFailed } from "../../base/errors.ts";
import { listFiles } from "../../base/text.ts";
import {
  blobOf,
  editsBetween,
  emptyTree,
  entriesOf,
  type FileEdit,
  hasEntry,
  isAbsent,
  treeWith,
} from "../../git/edits.ts";
import type { GitOptions } from "../../git/run.ts";
import { keepInStore, storeOptions } from "../../git/store.ts";
import { listUntracked } from "../../git/uncommitted.ts";
import { approvedFiles, listExecutorEdits, listHookEdits } from "../../ledger/history.ts";
import { FINAL } from "../../plans/notes/files.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Checkout } from "../checkouts/checkouts.ts";
import { findPlansNaming, listApprovals } from "../coverage/approvals.ts";
import { findReachable } from "../coverage/coverage.ts";

/** What each uncommitted file held when the plan was made. */
function listDirtyAtBase({ history }: Plan, { key, repo }: Checkout): Map<string, string> {
  // The runner begins on a clean tree.
  if (history.choices.length) return new Map();
  const { dirty } = history.start[key] ?? { dirty: {} };
  const rewound = new Set(history.bases.flatMap((base) => base.rewound?.[key] ?? []));
  if (dirty) return new Map(Object.entries(dirty).filter(([path]) => !rewound.has(path)));
  // A base with very many uncommitted files lists none, but a file's first approval starts from it.
  const approved = approvedFiles(history).filter((file) => file.repo === repo).reverse();
  return new Map(approved.map(({ path, before }) => [path, before]));
}

/** The person's uncommitted edit to each of those paths when the plan was made, if it had one. */
export async function findPersonsEdits(
  workspace: Workspace,
  plan: Plan,
  checkout: Checkout,
  paths: string[],
): Promise<Map<string, FileEdit>> {
  const wanted = new Set(paths);
  const dirty = [...listDirtyAtBase(plan, checkout)].filter(([path]) => wanted.has(path));
  if (!dirty.length) return new Map();
  const options = await storeOptions(workspace, checkout.workTree);
  const from = plan.history.start[checkout.key].head ?? await emptyTree(options);
  const tree = await unlessFailed(() => treeWith(from, dirty, options));
  const edits = tree ? await editsBetween(from, tree, options) : [];
  // What another plan approved, and has not shipped yet, is not the person's own.
  const others = (await findPlansNaming(workspace, edits.map(({ path }) => path)))
    .filter(({ id }) => id !== plan.id).flatMap(listApprovals);
  // That plan may have begun from the person's lines, so its approvals must lead from the commit.
  const own = edits.filter(({ path, before, after }) =>
    !findReachable(before, others.filter((each) => each.path === path)).has(after)
  );
  return new Map(own.map((edit) => [edit.path, edit]));
}

/** The paths of those edits that made a file which the person has still not added. */
async function listUnaddedFiles(
  edits: Map<string, FileEdit>,
  options: GitOptions,
): Promise<Set<string>> {
  const created = [...edits.values()].filter(({ before }) => isAbsent(before));
  const untracked = new Set(created.length ? await listUntracked(options) : []);
  return new Set(created.map(({ path }) => path)).intersection(untracked);
}

/** The work tree's `content` without the person's edit, or `undefined` if the two cannot be told apart. */
async function takeOutEdit(
  { before, after }: FileEdit,
  content: string,
  committed: string,
  options: GitOptions,
): Promise<string | undefined> {
  if (content === committed) return;
  if (content === after) return committed;
  const { combineVersions, findSharedLines } = await import("../../git/lines.ts");
  if (committed !== before) {
    // The person may have committed their lines since.
    const shared = await findSharedLines(
      { base: before, version: after },
      [after, committed],
      options,
    );
    if (!shared?.[0].size || shared[1].size) return;
  }
  const own = await combineVersions(after, [before, content], options);
  // Closing a plan frees its loose objects, and shipping needs these two afterwards.
  if (own) await keepInStore([own, after].map(blobOf), options);
  return own;
}

/** The edits that would ship, without the person's untracked files and uncommitted lines. */
export async function withoutPersonsWork(
  workspace: Workspace,
  plan: Plan,
  checkout: Checkout,
  edits: FileEdit[],
): Promise<FileEdit[]> {
  const theirs = await findPersonsEdits(workspace, plan, checkout, edits.map(({ path }) => path));
  if (!theirs.size) return edits;
  const options = await storeOptions(workspace, checkout.workTree);
  const unadded = await listUnaddedFiles(theirs, options);
  const inHead = await unlessFailed(() => entriesOf("HEAD", options));
  const kept: FileEdit[] = [];
  for (const edit of edits.filter(({ path }) => !unadded.has(path))) {
    const own = theirs.get(edit.path);
    const committed = inHead?.get(edit.path);
    const after = own && committed && await takeOutEdit(own, edit.after, committed, options);
    if (after !== edit.before) kept.push({ ...edit, after: after || edit.after });
  }
  return kept;
}

/** How the person's own work bears on the files that a plan is about to commit. */
export interface PersonsWork {
  /** The files that were uncommitted before the plan. */
  earlier: string[];
  /** Those of them that are not committed at all. */
  withheld: string[];
  /** The approved content of those that are committed without the person's lines. */
  partial: Map<string, string>;
  /** Files that are committed whole, with changes that none of the plan's executors made. */
  mixed: string[];
}

export function noPersonsWork(): PersonsWork {
  return { earlier: [], withheld: [], partial: new Map(), mixed: [] };
}

/** The approved files whose content is not all the work of executors and commit hooks. */
function listChangedBetweenRuns({ history }: Plan, { key, repo }: Checkout): string[] {
  // A quick plan has no executor, and an early ledger did not record their edits.
  if (history.quick || !history.ends.some((end) => "changed" in end)) return [];
  const edits = Map.groupBy(
    [...listExecutorEdits(history.ends, key), ...listHookEdits(history)],
    ({ path }) => path,
  );
  const inSteps = history.approvals.flatMap(({ note, files = [] }) => note === FINAL ? [] : files);
  const approved = Map.groupBy(
    approvedFiles(history).filter((file) => file.repo === repo),
    ({ path }) => path,
  );
  const paths = new Set(inSteps.filter((file) => file.repo === repo).map(({ path }) => path));
  return [...paths].filter((path) => {
    const files = approved.get(path)!;
    return !findReachable(files[0].before, edits.get(path) ?? []).has(
      files[files.length - 1].after,
    );
  });
}

/** `approved` and `present` give each file's last approved content, and that in the work tree. */
export async function findPersonsWork(
  workspace: Workspace,
  plan: Plan,
  checkouts: Checkout[],
  { approved, present }: { approved: Map<string, string>; present: Map<string, string> },
): Promise<PersonsWork> {
  const work = noPersonsWork();
  if (plan.history.worktrees) return work;
  for (const checkout of checkouts) {
    const theirs = await findPersonsEdits(workspace, plan, checkout, [...approved.keys()]);
    const options = await storeOptions(workspace, checkout.workTree);
    const unadded = await listUnaddedFiles(theirs, options);
    const inHead = theirs.size ? await unlessFailed(() => entriesOf("HEAD", options)) : undefined;
    for (const { path, after } of theirs.values()) {
      const content = approved.get(path)!;
      const isPlansOnly = !hasEntry(present, path, content) && !isAbsent(content);
      const isPersonsOnly = content === after && !hasEntry(inHead ?? new Map(), path, content);
      work.earlier.push(path);
      if (unadded.has(path) || isPersonsOnly) work.withheld.push(path);
      else if (isPlansOnly) work.partial.set(path, content);
      else work.mixed.push(path);
    }
    work.mixed.push(...listChangedBetweenRuns(plan, checkout).filter((path) => !theirs.has(path)));
  }
  return work;
}

export function describePersonsWork({ withheld, partial, mixed }: PersonsWork): string[] {
  return [
    ...listFiles("Left out, as the user had not added them to git before the plan", withheld),
    ...listFiles("Ships without the user's own uncommitted lines", [...partial.keys()]),
    ...listFiles("Ships whole, with changes that may be the user's own", mixed),
  ];
}
