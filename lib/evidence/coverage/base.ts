// Takes a plan's base: the repos as they are, less the work that the plan must still have reviewed.
import { below, findInnermost, isWithin } from "../../base/paths.ts";
import { editsIfKept, type FileEdit, treeWith } from "../../git/edits.ts";
import type { GitOptions } from "../../git/run.ts";
import { storeOptions } from "../../git/store.ts";
import type { Base, Snapshot, Trees } from "../../ledger/events.ts";
import { type Plan, planRepos } from "../../plans/state/plan.ts";
import { loadPlan } from "../../plans/store/load.ts";
import { isLocal } from "../../plans/store/ownership.ts";
import { machineId } from "../../workspace/origin.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Checkout, checkoutsWithoutBase, fileName } from "../checkouts/checkouts.ts";
import { destinationOf } from "../checkouts/destination.ts";
import { readEditLog } from "../checkouts/edit_log.ts";
import { listUncommittedCode, snapshotAll, withDirtyFiles } from "../checkouts/snapshots.ts";
import { readEarlierFiles } from "../safety/earlier_files.ts";
import { listApprovals, listRecentHistories, type PlanHistory } from "./approvals.ts";
import type { Comparison } from "./compare.ts";
import { comparePlan } from "./pending.ts";

/** The base names this many files that were uncommitted. */
const NAMED_FILES = 200;

/** The files that the session wrote with edit tools, each as it was before. */
async function findEarlierEdits(
  workspace: Workspace,
  checkout: Checkout,
  now: Snapshot,
  options: GitOptions,
): Promise<FileEdit[]> {
  const log = Object.entries(readEditLog(workspace, workspace.env.session))
    .filter(([path, head]) => head !== null && isWithin(checkout.path, path));
  const edits: FileEdit[] = [];
  for (const [head, files] of Map.groupBy(log, ([, head]) => head)) {
    const paths = new Set(files.map(([path]) => below(checkout.workTree.root, path)));
    const since = await editsIfKept(head || undefined, now.tree, options);
    edits.push(...since.filter(({ path }) => paths.has(path)));
  }
  return edits;
}

/** What the open plans of this machine have yet to get reviewed in the checkouts. */
async function findOthersPending(
  workspace: Workspace,
  open: PlanHistory[],
  checkouts: Checkout[],
  trees: Trees,
): Promise<Comparison[]> {
  const pending: Comparison[] = [];
  for (const { id, history } of open) {
    if (history.worktrees || !isLocal(workspace, history)) continue;
    const plan = await loadPlan(workspace, id);
    const repos = planRepos(plan).filter((repo) => checkouts.some((each) => each.repo === repo));
    pending.push(...await comparePlan(workspace, plan, trees, { repos }));
  }
  return pending;
}

/** The branch that each of the plan's repos is on, and the one that it is to be merged into. */
async function findBranches(
  workspace: Workspace,
  plan: Plan,
  checkouts: Checkout[],
): Promise<Pick<Base, "branches" | "checkedOut">> {
  const branches: Record<string, string> = {};
  const checkedOut: Record<string, string> = {};
  await Promise.all(
    planRepos(plan).map(async (repo) => {
      const own = checkouts.filter((checkout) => checkout.repo === repo);
      const { workTree } = findInnermost(own, workspace.env.cwd) ?? own[0] ?? {};
      if (!workTree) return;
      const { base, current } = await destinationOf(workspace, workTree, { plan: plan.id });
      if (base) branches[repo] = base;
      if (current) checkedOut[repo] = current;
    }),
  );
  return { branches, checkedOut };
}

/** The base of the checkouts that have none, or `undefined` when there is no such checkout. */
export async function takeBase(workspace: Workspace, plan: Plan): Promise<Base | undefined> {
  const wanted = checkoutsWithoutBase(workspace, plan);
  if (!wanted) return;
  const now = await snapshotAll(workspace, wanted, []);
  const checkouts = wanted.filter(({ key }) => now[key]);
  const plans = (await listRecentHistories(workspace)).filter(({ id }) => id !== plan.id);
  const approved = new Set(
    plans.flatMap(listApprovals).map(({ path, after }) => `${after} ${path}`),
  );
  const isUnapproved = ({ path, after }: FileEdit): boolean => !approved.has(`${after} ${path}`);
  const others = await findOthersPending(
    workspace,
    plans.filter(({ open }) => open),
    checkouts,
    now,
  );

  const trees: Trees = {};
  const unreviewed: string[] = [];
  const rewound: Record<string, string[]> = {};
  await Promise.all(checkouts.map(async (checkout) => {
    const { tree, head } = now[checkout.key];
    const options = await storeOptions(workspace, checkout.workTree);
    // An edit to a file that the person left untracked does not make that file the plan's.
    const personal = new Set(
      workspace.env.session ? readEarlierFiles(workspace, checkout.workTree.root)?.untracked : [],
    );
    const written = (await findEarlierEdits(workspace, checkout, { tree }, options))
      .filter((edit) => isUnapproved(edit) && !personal.has(edit.path));
    if (written.length) rewound[checkout.key] = written.map(({ path }) => path);
    const pending = [
      ...written,
      ...others.filter((each) => each.checkout.key === checkout.key).flatMap(({ edits }) => edits),
    ];
    const earlier = new Map(pending.map(({ path, before }) => [path, before]));
    trees[checkout.key] = {
      head,
      tree: earlier.size ? await treeWith(tree, [...earlier], options) : tree,
    };
    const dirty = await listUncommittedCode(workspace, checkout, { tree, head });
    const left = dirty.filter((edit) => !earlier.has(edit.path) && isUnapproved(edit));
    unreviewed.push(...left.slice(0, NAMED_FILES).map(({ path }) => fileName(checkout, path)));
  }));
  return {
    kind: "base",
    origin: machineId(workspace),
    trees: await withDirtyFiles(workspace, checkouts, trees),
    ...await findBranches(workspace, plan, checkouts),
    unreviewed: unreviewed.sort(),
    ...Object.keys(rewound).length > 0 && { rewound },
  };
}
