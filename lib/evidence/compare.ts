// What changed at a site since a snapshot, leaving out what is accounted for elsewhere.
import { Failure } from "../base/errors.ts";
import { isWithin } from "../base/paths.ts";
import { carry } from "../git/carry.ts";
import { changedFiles, type FileChange, type Range } from "../git/diff.ts";
import { editsBetween, emptyTree, type FileEdit, pulledEdits } from "../git/edits.ts";
import { mergeBase } from "../git/log.ts";
import type { GitOptions } from "../git/run.ts";
import { storeOptions } from "../git/snapshot.ts";
import { listPlans } from "../plans/files.ts";
import { type Entry, ledgerOrEmpty, type Snapshot, worktreeIn } from "../plans/ledger.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { approvedTrees, type Baseline, startingTrees } from "./baseline.ts";
import { leftOut, type Site } from "./sites.ts";

/** A run that has not ended after this long may belong to a session that was killed. */
const LONGEST_RUN_MS = 60 * 60 * 1000;

export interface Comparison {
  site: Site;
  range: Range;
  options: GitOptions;
  changes: FileChange[];
  /** How many files' changes were left out as pulled or as another plan's. */
  excused: number;
  /** Set when the snapshot is gone, as on another machine, and a commit stands in for it. */
  approximate?: boolean;
}

export interface Own {
  id: string;
  ledger: Entry[];
}

/** The edits between two trees, or none when either is no longer stored. */
function editsIfKept(from: string, to: string, options: GitOptions): Promise<FileEdit[]> {
  return editsBetween(from, to, options).catch((error) => {
    if (error instanceof Failure) return [];
    throw error;
  });
}

/** The trees before and after each run, at this site since `at`, of another plan's executor. */
async function otherPlansRuns(
  workspace: Workspace,
  own: Own,
  site: Site,
  at: string,
  now: Snapshot,
): Promise<[string, string][]> {
  const runs: { at: string; trees: [string, string] }[] = [];
  for (const id of listPlans(workspace).filter((each) => each !== own.id)) {
    const ledger = await ledgerOrEmpty(workspace, id);
    for (const start of ledger.filter((entry) => entry.kind === "dispatch")) {
      if (
        start.role !== "executor" || !start.repos?.includes(site.repo) || !start.trees?.[site.key]
      ) continue;
      const end = ledger.filter((entry) => entry.kind === "report" || entry.kind === "ended").find((
        { run },
      ) => run === start.run);
      const isLive = workspace.env.now().getTime() - Date.parse(start.at) < LONGEST_RUN_MS;
      const last = end ? end.at >= at && end.trees?.[site.key] : isLive && now;
      if (last) runs.push({ at: start.at, trees: [start.trees[site.key].tree, last.tree] });
    }
  }
  return runs.sort((a, b) => a.at.localeCompare(b.at)).map(({ trees }) => trees);
}

/** Where a site's work starts when there is no snapshot of that: a worktree's first commit, else nothing. */
export async function forkPoint(
  ledger: Entry[],
  site: Site,
  workspace: Workspace,
): Promise<Baseline> {
  const main = approvedTrees(ledger)[site.repo];
  if (!worktreeIn(site.key) || !main?.head) return { tree: "none", at: "" };
  const head = await mergeBase(["HEAD", main.head], {
    cwd: site.checkout.root,
    env: workspace.env,
  });
  return head ? { tree: head, head, at: main.at } : main;
}

/** The trees before and after the approved work in the repo's worktrees, which may be merged here. */
async function worktreeWork(
  { ledger }: Own,
  site: Site,
  base: Baseline,
  options: GitOptions,
): Promise<[string, string][]> {
  const approved = Object.entries(approvedTrees(ledger)).filter(([key]) =>
    key !== site.key && key.startsWith(`${site.repo}@/`)
  );
  return await Promise.all(
    approved.map(async ([key, { tree, head }]): Promise<[string, string]> => {
      return [
        startingTrees(ledger)[key]?.tree ??
          await mergeBase([head ?? "HEAD", base.head ?? "HEAD"], options) ?? tree,
        tree,
      ];
    }),
  );
}

/** The snapshot if it is still stored, else the commit that it was taken on, else nothing at all. */
async function storedTree(
  base: Snapshot,
  now: Snapshot,
  options: GitOptions,
): Promise<{ from: string; differing: FileEdit[] }> {
  for (const from of [base.tree, ...base.head ? [base.head] : []]) {
    try {
      return { from, differing: await editsBetween(from, now.tree, options) };
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
    }
  }
  const from = await emptyTree(options);
  return { from, differing: await editsBetween(from, now.tree, options) };
}

/**
 * Pulled commits and approved worktrees are always left out. Other plans' work is left out only with
 * `others`: two plans at work in one repo could otherwise each take a change for the other's.
 */
export async function compare(
  workspace: Workspace,
  own: Own,
  site: Site,
  [base, now]: [Baseline, Snapshot],
  others: boolean,
): Promise<Comparison> {
  const options = await storeOptions(workspace, site.checkout);
  const range = { from: base.tree, to: now.tree, folder: site.folder };
  if (base.tree === now.tree && base.head === now.head) {
    return { site, range, options, changes: [], excused: 0 };
  }
  const { from, differing } = await storedTree(base, now, options);
  const spans = [
    ...await worktreeWork(own, site, base, options),
    ...others ? await otherPlansRuns(workspace, own, site, base.at, now) : [],
  ];
  const [pulled, ...possible] = await Promise.all([
    pulledEdits(base.head, now.head, options),
    ...spans.map(([a, b]) => editsIfKept(a, b, options)),
  ]);
  const without = leftOut(workspace, site);
  const certain = pulled.filter(({ path }) =>
    !without.some((each) => isWithin(each, `${site.checkout.root}/${path}`))
  );
  range.from = await carry(from, { differing, certain, possible: possible.flat() }, options);
  const changes = await changedFiles(range, options);
  const left = changes.reduce((files, { to }) => files + (to ? 2 : 1), 0);
  return {
    site,
    range,
    options,
    changes,
    excused: range.from === from ? 0 : Math.max(0, differing.length - left),
    approximate: from !== base.tree,
  };
}

/** Each file that changed, as `repo:path`. */
export function changedNames(comparisons: Comparison[]): string[] {
  return comparisons.flatMap(({ site, changes }) =>
    changes.map(({ path, to }) => `${site.repo}:${to ?? path}`)
  );
}
