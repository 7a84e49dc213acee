// What changed at a checkout since a snapshot, leaving out what is upstream's or accounted for elsewhere.
import { join } from "@std/path/posix/join";
import { Failure } from "../../base/errors.ts";
import { isWithin } from "../../base/paths.ts";
import { statOf } from "../../base/read.ts";
import { unexplained } from "../../git/carry.ts";
import { editsBetween, emptyTree, type FileEdit, treeWith } from "../../git/edits.ts";
import type { GitOptions } from "../../git/run.ts";
import { storeOptions } from "../../git/store.ts";
import { pulledEdits } from "../../git/upstream.ts";
import type { Snapshot } from "../../ledger/events.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Baseline } from "./baseline.ts";
import { type Checkout, codeFilter, fileName } from "../checkouts/checkouts.ts";

export interface Comparison {
  checkout: Checkout;
  options: GitOptions;

  /** Each goes from the last content that is accounted for, to the present one. */
  edits: FileEdit[];
  /** The two trees that were compared, and all that differs between them. */
  span?: { from: string; to: string; edits: FileEdit[] };
  /** The edits that came from upstream. */
  pulled: FileEdit[];
  /** How many changed files are fully accounted for. */
  excused: number;
  /** Set when the snapshot is lost, and a commit or nothing stands in for it. */
  approximate?: boolean;
}

/** The edits between two trees, or none when either is no longer stored. */
export function editsIfKept(from: string, to: string, options: GitOptions): Promise<FileEdit[]> {
  return editsBetween(from, to, options).catch((error) => {
    if (error instanceof Failure) return [];
    throw error;
  });
}

/** The snapshot's tree: as stored, else made again from its commit, else as near to it as can be had. */
async function restored(
  { tree, head, dirty }: Snapshot,
  now: string,
  options: GitOptions,
): Promise<{ from: string; differing: FileEdit[]; approximate?: boolean }> {
  const candidates = [() => tree, () => treeWith(head, Object.entries(dirty ?? {}), options)];
  for (const [at, candidate] of candidates.entries()) {
    try {
      const from = await candidate();
      return {
        from,
        differing: await editsBetween(from, now, options),
        approximate: at > 0 && !dirty,
      };
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
    }
  }
  const from = await emptyTree(options);
  return { from, differing: await editsBetween(from, now, options), approximate: true };
}

export interface Accounted {
  /** A commit made in this clone from this time is never upstream's. It is that of the start by default. */
  since?: string;
  /** Edits that others answer for. It is called only when a file differs. */
  others?(options: GitOptions): Promise<FileEdit[]>;
}

export async function compare(
  workspace: Workspace,
  checkout: Checkout,
  start: Baseline,
  now: Snapshot,
  { since = start.at, others }: Accounted = {},
): Promise<Comparison> {
  const options = await storeOptions(workspace, checkout.workTree);
  if (start.tree === now.tree && start.head === now.head) {
    return { checkout, options, edits: [], pulled: [], excused: 0 };
  }
  const isCode = codeFilter(workspace, checkout);
  // A version 1 snapshot lacks the workspace's `.claude/`, so only a file's time tells whether it is new.
  const wasLeftOut = (path: string): boolean => {
    const file = `${checkout.workTree.root}/${path}`;
    const isOld = !(Number(statOf(file)?.mtime) > Date.parse(start.at) + 1000);
    return isOld && isWithin(join(checkout.folder, ".claude"), path);
  };
  const counts = ({ path }: FileEdit): boolean =>
    isCode(path) && !(start.legacy && wasLeftOut(path));
  const [{ from, differing, approximate }, fetched] = await Promise.all([
    restored(start, now.tree, options),
    pulledEdits(start.head, now.head, new Date(since || 0), options),
  ]);
  const [changed, pulled] = [differing.filter(counts), fetched.filter(counts)];
  const possible = changed.length && others ? await others(options) : [];
  const edits = await unexplained(from, changed, { certain: pulled, possible }, options);
  return {
    checkout,
    options,
    edits,
    pulled,
    span: { from, to: now.tree, edits: differing },
    excused: Math.max(0, changed.length - edits.length),
    approximate,
  };
}

/** Each file that changed, as `repo:path`. */
export function changedNames(comparisons: Pick<Comparison, "checkout" | "edits">[]): string[] {
  return [
    ...new Set(
      comparisons.flatMap(({ checkout, edits }) =>
        edits.map(({ path }) => fileName(checkout, path))
      ),
    ),
  ];
}
