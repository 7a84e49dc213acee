// A plan's work in each checkout: its files, and where they go.
import { join } from "@std/path/posix/join";
import { Failure } from "../base/errors.ts";
import { isWithin } from "../base/paths.ts";
import { inOrder } from "../base/text.ts";
import {
  type Checkout,
  chooseWorkedCheckout,
  groupByWorkTree,
  planCheckouts,
  snapshotCheckouts,
} from "../evidence/checkouts/checkouts.ts";
import {
  type Destination,
  destinationOf,
  planOfBranch,
} from "../evidence/checkouts/destination.ts";
import { findPersonsWork, type PersonsWork } from "../evidence/safety/persons_work.ts";
import { findOperationUnderWay, recordIfDefaultBranch } from "../git/commit.ts";
import { absentLike, editsBetween, entriesOf, treeWith } from "../git/edits.ts";
import type { GitOptions } from "../git/run.ts";
import { storeOptions } from "../git/store.ts";
import type { WorkTree } from "../git/work_tree.ts";
import type { ListedFile, Snapshot, Trees } from "../ledger/events.ts";
import type { Plan } from "../plans/state/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { hasRequestEnded, mustBeBase } from "./target.ts";

export interface PlanBranch extends Destination {
  workTree: WorkTree;
  /** Options for git commands that read the work tree's repo and vaultgate's snapshots of it. */
  options: GitOptions;
  /** The plan's repos in this checkout. A monorepo has several. */
  repos: string[];
  branch: string;
  /** The files that the plan's approvals list, from the work tree's top. */
  paths: string[];
  /** The paths whose approved content is committed, with newer edits that must stay uncommitted. */
  alreadyCommitted: string[];
  /** The work tree as it is now, and each file in it. */
  now: Snapshot;
  entries: Map<string, string>;
  /** What the person had uncommitted in the plan's files. `paths` and `entries` leave that out. */
  personsWork: PersonsWork;
}

/** Finds where the work goes. Before it stays on a branch of the person's, it asks the remote. */
async function findDestination(
  workspace: Workspace,
  workTree: WorkTree,
  plan: Plan,
): Promise<Destination> {
  const found = await destinationOf(workspace, workTree, { plan: plan.id });
  const { current, branch, remote } = found;
  const owner = planOfBranch(workspace, branch);
  if (!branch || !remote || branch !== current || owner === plan.id) return found;
  const target = { ...found, workTree, branch };
  const isBase = owner
    ? await hasRequestEnded(workspace, target)
    : await recordIfDefaultBranch(workTree, remote, branch) ||
      await mustBeBase(workspace, plan, target);
  return isBase ? destinationOf(workspace, workTree, { plan: plan.id, isBase }) : found;
}

/**
 * Finds the checkout and branch for each repo in `files`. It throws if one cannot take a commit.
 */
export async function findPlanBranches(
  workspace: Workspace,
  plan: Plan,
  files: ListedFile[],
): Promise<{ work: PlanBranch[]; checkouts: Checkout[]; now: Trees }> {
  const byRepo = Map.groupBy(files, ({ repo }) => repo);
  const all = planCheckouts(workspace, plan, [...byRepo.keys()]);
  const now = await snapshotCheckouts(workspace, all);
  const checkouts = [...Map.groupBy(all, ({ repo }) => repo).values()].map((own) =>
    chooseWorkedCheckout(plan, own)
  );
  const work = groupByWorkTree(checkouts).map(async ({ workTree, repos }): Promise<PlanBranch> => {
    const operation = await findOperationUnderWay(workTree, workspace.env);
    if (operation) {
      throw new Failure(
        `Cannot commit in "${workTree.root}": a ${operation} is under way. Finish it or abort it.`,
      );
    }
    const { branch, ...destination } = await findDestination(workspace, workTree, plan);
    if (!branch) {
      throw new Failure(
        `Cannot commit in "${workTree.root}": its HEAD is detached. Put it on a branch with \`git switch -c NAME\`.`,
      );
    }
    const options = await storeOptions(workspace, workTree);
    const own = checkouts.filter(({ repo }) => repos.includes(repo));
    // A repo inside another is left out of that one's snapshot.
    const entries = await Promise.all(
      own.map(async ({ key }) => [...await entriesOf(now[key].tree, options)]),
    );
    const listed = own.flatMap((checkout, at) =>
      entries[at].filter(([path]) => isWithin(join("/", checkout.folder), `/${path}`))
    );
    const snapshot = now[own[0].key];
    const ownFiles = repos.flatMap((repo) => byRepo.get(repo)!);
    const approved = new Map(ownFiles.map(({ path, after }) => [path, after]));
    const dirty = snapshot.head ? await editsBetween(snapshot.head, snapshot.tree, options) : [];
    const committed = dirty.filter(({ path, before }) => approved.get(path) === before);
    const present = new Map(listed);
    const personsWork = await findPersonsWork(workspace, plan, own, { approved, present });
    return {
      ...destination,
      branch,
      workTree,
      options,
      repos,
      paths: [...approved.keys()].filter((path) => !personsWork.withheld.includes(path)),
      alreadyCommitted: committed.map(({ path }) => path),
      now: snapshot,
      entries: new Map([...present, ...personsWork.partial]),
      personsWork,
    };
  });
  return { work: await Promise.all(work), checkouts, now };
}

/** The tree that a commit would have: the last commit's, with the plan's files as they are now. */
export function treeToCommit(work: PlanBranch): Promise<string> {
  const absent = absentLike(`000000 ${work.now.tree}`);
  // Removals come first, since a file may have become a folder.
  const changes = work.paths.filter((path) => !work.alreadyCommitted.includes(path))
    .map((path): [string, string] => [path, work.entries.get(path) ?? absent])
    .sort(([, a], [, b]) => inOrder(a, b));
  return treeWith(work.now.head, changes, work.options);
}
