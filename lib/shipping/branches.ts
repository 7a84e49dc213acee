// A plan's work in each checkout: its files, and where they go.
import { Failure, Refusal } from "../base/errors.ts";
import { isWithin } from "../base/paths.ts";
import { type Checkout, chooseWorkedCheckout } from "../evidence/checkouts/checkouts.ts";
import { destinationOf } from "../evidence/checkouts/destination.ts";
import { planCheckouts, snapshotCheckouts } from "../evidence/checkouts/snapshots.ts";
import {
  findPersonsWork,
  noPersonsWork,
  type PersonsWork,
} from "../evidence/safety/persons_work.ts";
import { findOperationUnderWay } from "../git/commit.ts";
import { absentLike, entriesOf, type FileEdit } from "../git/edits.ts";
import { commitAt } from "../git/log.ts";
import { storeOptions } from "../git/store.ts";
import type { ListedFile, Snapshot, Trees } from "../ledger/events.ts";
import { approvedFiles } from "../ledger/history.ts";
import type { Plan } from "../plans/state/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { listOwnWorktrees, type OwnWorktree } from "../worktrees/layout.ts";
import { isMade } from "../worktrees/make.ts";
import { findTarget, type Target } from "./target.ts";

export interface PlanBranch extends Target {
  /** The plan's repos in this checkout. A monorepo has several. */
  repos: string[];
  /** The last approved content of each file that the plan ships, by its path from the work tree's top. */
  approved: Map<string, string>;
  /** What is uncommitted in those files. One whose approved content is committed has no edit here. */
  edits: FileEdit[];
  /** The work tree as it is now. */
  now: Snapshot;
  /** The branch's commit, if that is not the one that is checked out. */
  tip?: string;
  /** What the person had uncommitted in the plan's files. `approved` and `edits` leave that out. */
  personsWork: PersonsWork;
}

function lastContents(files: ListedFile[], repos: string[]): Map<string, string> {
  const own = files.filter(({ repo }) => repos.includes(repo));
  return new Map(own.map(({ path, after }) => [path, after]));
}

/** Reads the work of the checkouts that share one work tree. */
async function readPlanBranch(
  workspace: Workspace,
  plan: Plan,
  checkouts: Checkout[],
  files: ListedFile[],
  trees: Trees,
): Promise<PlanBranch> {
  const [{ workTree, key }] = checkouts;
  const operation = await findOperationUnderWay(workTree, workspace.env);
  if (operation) {
    throw new Failure(
      `Cannot commit in "${workTree.root}": a ${operation} is under way. Finish it or abort it.`,
    );
  }
  const target = await findTarget(workspace, plan, workTree);
  const { options, branch, current } = target;
  // A repo inside another is left out of that one's snapshot.
  const present = new Map<string, string>();
  for (const { key, folder } of checkouts) {
    for (const [path, entry] of await entriesOf(trees[key].tree, options)) {
      if (!folder || isWithin(folder, path)) present.set(path, entry);
    }
  }
  const repos = checkouts.map(({ repo }) => repo);
  const approved = lastContents(files, repos);
  const personsWork = await findPersonsWork(workspace, plan, checkouts, { approved, present });
  for (const path of personsWork.withheld) approved.delete(path);

  const now = trees[key];
  const committed = now.head ? await entriesOf(now.head, options) : new Map<string, string>();
  const edits = [...approved].flatMap(([path, content]) => {
    const before = committed.get(path) ?? absentLike(content);
    const after = personsWork.partial.get(path) ?? present.get(path) ?? absentLike(content);
    return before === after || before === content ? [] : { path, before, after };
  });
  const tip = branch === current ? now.head : await commitAt(`refs/heads/${branch}`, options);
  const elsewhere = tip === now.head ? undefined : tip;
  return { ...target, repos, approved, edits, now, tip: elsewhere, personsWork };
}

/** Finds the checkout and branch for each repo in `files`. It throws if one cannot take a commit. */
export async function findPlanBranches(
  workspace: Workspace,
  plan: Plan,
  files: ListedFile[],
): Promise<{ work: PlanBranch[]; now: Trees }> {
  const all = planCheckouts(workspace, plan, [...new Set(files.map(({ repo }) => repo))]);
  const now = await snapshotCheckouts(workspace, all);
  const worked = [...Map.groupBy(all, ({ repo }) => repo).values()]
    .map((own) => chooseWorkedCheckout(plan, own));
  const work = [...Map.groupBy(worked, ({ workTree }) => workTree.root).values()]
    .map((checkouts) => readPlanBranch(workspace, plan, checkouts, files, now));
  return { work: await Promise.all(work), now };
}

/** The plan's worktrees that are not on disk. Their work is on the plan's branch. */
function listRemovedWorktrees(workspace: Workspace, { history }: Plan): OwnWorktree[] {
  return listOwnWorktrees(workspace, history.worktrees).filter((each) => !isMade(each));
}

/** The plan's approved files, without those of its removed worktrees. */
export function listFilesOnDisk(workspace: Workspace, plan: Plan): ListedFile[] {
  const gone = listRemovedWorktrees(workspace, plan).flatMap(({ repos }) => repos);
  return approvedFiles(plan.history).filter(({ repo }) => !gone.includes(repo));
}

/** The branches of the removed worktrees, as the person's checkout sees them. */
export async function findFinishedBranches(
  workspace: Workspace,
  plan: Plan,
): Promise<PlanBranch[]> {
  const files = approvedFiles(plan.history);
  const found: PlanBranch[] = [];
  for (const { host: workTree, branch, repos: all } of listRemovedWorktrees(workspace, plan)) {
    const repos = all.filter((name) => files.some(({ repo }) => repo === name));
    if (!repos.length) continue;
    const options = await storeOptions(workspace, workTree);
    const tip = await commitAt(`refs/heads/${branch}`, options);
    if (!tip) {
      throw new Refusal(
        `Cannot ship ${plan.id}: its branch ${branch} is not in "${workTree.root}".`,
      );
    }
    const destination = await destinationOf(workspace, workTree, { plan: plan.id, branch });
    const target = { ...destination, workspace, plan, workTree, options, branch };
    const approved = lastContents(files, repos);
    const now = { tree: tip, head: tip };
    found.push({ ...target, repos, approved, edits: [], now, tip, personsWork: noPersonsWork() });
  }
  return found;
}
