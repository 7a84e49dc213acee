// Takes a plan's base: the repos as they are, less the work that the plan must still have reviewed.
import { below, isWithin } from "../../base/paths.ts";
import { editsBetween, emptyTree, type FileEdit, treeWith } from "../../git/edits.ts";
import type { GitOptions } from "../../git/run.ts";
import { storeOptions } from "../../git/store.ts";
import { surveyPlans } from "../../plans/store/ended_plans.ts";
import type { Base, Snapshot, Trees } from "../../ledger/events.ts";
import type { Plan } from "../../plans/state/plan.ts";
import { loadPlan } from "../../plans/store/load.ts";
import { machineId } from "../../workspace/origin.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { approvedFiles, planRepos } from "./baseline.ts";
import { type Comparison, editsIfKept } from "./compare.ts";
import { uncovered } from "./coverage.ts";
import { readEditLog } from "../checkouts/edit_log.ts";
import { isLocal, type OtherPlan, otherPlans } from "./other_plans.ts";
import {
  type Checkout,
  checkoutsWithoutBase,
  codeFilter,
  fileName,
  snapshotAll,
  withDirtyFiles,
} from "../checkouts/checkouts.ts";

/** The base names this many files that were uncommitted. */
const NAMED_FILES = 200;
/** Uncommitted work is looked for in the receipts of this many of the latest plans to end. */
const RECENT_PLANS = 20;

/** The files that the session wrote with edit tools, each as it was before. */
async function editedEarlier(
  workspace: Workspace,
  checkout: Checkout,
  now: Snapshot,
  options: GitOptions,
): Promise<FileEdit[]> {
  const log = Object.entries(readEditLog(workspace, workspace.env.session));
  const edits: FileEdit[] = [];
  for (
    const [head, files] of Map.groupBy(
      log.filter(([path]) => isWithin(checkout.path, path)),
      ([, head]) => head,
    )
  ) {
    if (head === null) continue;
    const paths = new Set(files.map(([path]) => below(checkout.workTree.root, path)));
    const since = await editsIfKept(head || await emptyTree(options), now.tree, options);
    edits.push(...since.filter(({ path }) => paths.has(path)));
  }
  return edits;
}

/** What the open plans of this machine have yet to get reviewed, by checkout. */
async function owedByOthers(
  workspace: Workspace,
  plans: OtherPlan[],
  checkouts: Checkout[],
  trees: Trees,
): Promise<Comparison[]> {
  const owed: Comparison[] = [];
  for (const { id, ledger, open } of plans) {
    const started = ledger.filter((entry) => entry.kind === "base" || entry.kind === "dispatch");
    if (!open || !started.some((entry) => isLocal(workspace, entry))) continue;
    const plan = await loadPlan(workspace, id);
    const repos = planRepos(plan).filter((repo) =>
      checkouts.some((checkout) => checkout.repo === repo)
    );
    owed.push(...await uncovered(workspace, plan, trees, { repos }));
  }
  return owed;
}

/** The base of the checkouts that have none, or `undefined` when there is no such checkout. */
export async function baseFor(workspace: Workspace, plan: Plan): Promise<Base | undefined> {
  const checkouts = checkoutsWithoutBase(workspace, plan);
  if (!checkouts) return;
  const now = await snapshotAll(workspace, checkouts, []);
  const taken = checkouts.filter(({ key }) => now[key]);
  const { ended } = await surveyPlans(workspace, "recent");
  const plans = await otherPlans(workspace, plan.id, ended.slice(0, RECENT_PLANS).at(-1)?.at ?? "");
  const approved = new Set(
    plans.flatMap(({ ledger }) => approvedFiles(ledger))
      .map(({ path, after }) => `${after} ${path}`),
  );
  const others = await owedByOthers(workspace, plans, taken, now);
  const trees: Trees = {};
  const unreviewed: string[] = [];
  await Promise.all(taken.map(async (checkout) => {
    const [snapshot, options] = [
      now[checkout.key],
      await storeOptions(workspace, checkout.workTree),
    ];
    const isOpenWork = ({ path, after }: FileEdit): boolean => !approved.has(`${after} ${path}`);
    const owed = [
      ...(await editedEarlier(workspace, checkout, snapshot, options)).filter(isOpenWork),
      ...others.filter((each) => each.checkout.key === checkout.key).flatMap(({ edits }) => edits),
    ];
    const earlier = new Map(owed.map(({ path, before }) => [path, before]));
    trees[checkout.key] = {
      ...snapshot,
      tree: owed.length ? await treeWith(snapshot.tree, [...earlier], options) : snapshot.tree,
    };
    const isCode = codeFilter(workspace, checkout);
    const dirty = await editsBetween(
      snapshot.head ?? await emptyTree(options),
      snapshot.tree,
      options,
    );
    const left = dirty.filter((edit) =>
      isCode(edit.path) && !earlier.has(edit.path) && isOpenWork(edit)
    );
    unreviewed.push(...left.slice(0, NAMED_FILES).map(({ path }) => fileName(checkout, path)));
  }));
  return {
    kind: "base",
    origin: machineId(workspace),
    trees: await withDirtyFiles(workspace, taken, trees),
    unreviewed: unreviewed.sort(),
  };
}
