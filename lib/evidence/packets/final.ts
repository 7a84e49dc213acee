// All that would ship: for the final review, and for a step's review that stands for it.
import { listFiles } from "../../base/text.ts";
import { editsBetween, editsIfKept, entriesOf, type FileEdit } from "../../git/edits.ts";
import { filesAdded } from "../../git/log.ts";
import { storeOptions } from "../../git/store.ts";
import type { ListedFile, Snapshot, Trees } from "../../ledger/events.ts";
import { approvedFiles } from "../../ledger/history.ts";
import { FINAL } from "../../plans/notes/files.ts";
import type { Plan, Step } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Checkout, codeFilter, fileName } from "../checkouts/checkouts.ts";
import { destinationOf, shippedSince } from "../checkouts/destination.ts";
import { planCheckouts } from "../checkouts/snapshots.ts";
import { type Comparison, namesWithStatus } from "../coverage/compare.ts";
import { describeOrigin } from "../coverage/pending.ts";
import { withoutPersonsWork } from "../safety/persons_work.ts";
import { type Changes, diffFiles } from "./diff_files.ts";
import type { PacketContent } from "./layout.ts";
import { logOf } from "./notes.ts";

interface ShippedChanges extends Changes {
  /** The files, as `repo:path`, that the branch's commits add and that are gone again. */
  inHistoryOnly: string[];
}

/** The branch's own files since its merge base, and the plan's since the commit that the plan began on. `pending` are its unapproved changes. */
async function findShipped(
  workspace: Workspace,
  plan: Plan,
  checkout: Checkout,
  { head, tree }: Snapshot,
  pending: FileEdit[],
): Promise<ShippedChanges> {
  const { history } = plan;
  const { key, repo, workTree } = checkout;
  const options = await storeOptions(workspace, workTree);
  const start = history.start[key] ?? history.start[repo];
  const whole = history.approvedWhole[key];
  const approved = [
    ...approvedFiles(history).filter((file) => file.repo === repo),
    ...start && whole ? await editsIfKept(start.tree, whole.tree, options) : [],
  ];
  const own = new Set([...approved, ...pending].map(({ path }) => path));
  const all = new Map<string, FileEdit>();
  for (const edit of await editsIfKept(start?.head, tree, options)) {
    if (own.has(edit.path)) all.set(edit.path, edit);
  }
  let base: string | undefined;
  let added: string[] = [];
  if (head) {
    const destination = await destinationOf(workspace, workTree, { plan: plan.id });
    base = await shippedSince(workspace, plan, destination, repo, head, options);
    const committed = Map.groupBy(await editsBetween(base, head, options), ({ path }) => path);
    for (const edit of await editsBetween(base, tree, options)) {
      const [inHead] = committed.get(edit.path) ?? [];
      // The person's own uncommitted edit to a file of the branch is no part of the plan, and stays behind.
      const isPersons = history.start[key]?.dirty?.[edit.path] === edit.after;
      if (own.has(edit.path) || inHead) all.set(edit.path, isPersons && inHead || edit);
    }
    added = await filesAdded(base, head, options);
  }
  const isCode = codeFilter(workspace, checkout);
  const present = added.length ? await entriesOf(tree, options) : undefined;
  const inHistoryOnly = added.filter((path) =>
    isCode(path) && !present?.has(path) && !all.has(path)
  )
    .map((path) => fileName(checkout, path));
  const code = [...all.values()].filter(({ path }) => isCode(path));
  const edits = await withoutPersonsWork(workspace, plan, checkout, code);
  return { checkout, options, base, edits, inHistoryOnly };
}

/** Whether a review of the `listed` changes, in the snapshots `trees`, has seen all that a final review would. */
export async function showsAllThatShips(
  workspace: Workspace,
  plan: Plan,
  trees: Trees,
  listed: ListedFile[],
): Promise<boolean> {
  const keysOf = (edits: FileEdit[]): Set<string> =>
    new Set(edits.map(({ path, before, after }) => `${before} ${after} ${path}`));
  for (const checkout of planCheckouts(workspace, plan)) {
    const now = trees[checkout.key];
    if (!now) return false;
    const seen = listed.filter((file) => file.checkout === checkout.key);
    const { edits, inHistoryOnly } = await findShipped(workspace, plan, checkout, now, seen);
    if (inHistoryOnly.length || !keysOf(edits).isSubsetOf(keysOf(seen))) return false;
  }
  return true;
}

/** Says which changes no step's reviewer has seen. */
function describeUnapproved(plan: Plan, comparisons: Comparison[]): string[] {
  const lines = comparisons.flatMap((each) => {
    const names = namesWithStatus([each], "unreviewed", "superseded", "other-plan");
    return listFiles(`NO APPROVAL COVERS these, ${describeOrigin(plan, each.checkout)}`, names);
  });
  return lines.length ? lines : ["Each of the plan's changes was approved in a step."];
}

/** `step` is that of a quick plan, or one that mends a pull request. */
export async function gatherShipped(
  workspace: Workspace,
  plan: Plan,
  now: Trees,
  comparisons: Comparison[],
  step?: Step,
): Promise<PacketContent> {
  const shipped = await Promise.all(
    comparisons.map(({ checkout, edits }) =>
      findShipped(workspace, plan, checkout, now[checkout.key], edits)
    ),
  );
  const [files, pending] = await Promise.all([diffFiles(shipped), diffFiles(comparisons)]);
  // A push publishes every commit, and a diff shows only where they end.
  const removed = listFiles(
    "Committed and removed again, so in no diff, though the branch's history would publish them. " +
      "If one must not be published, request that its commits be squashed",
    shipped.flatMap(({ inHistoryOnly }) => inHistoryOnly),
  );
  const title = step ? "The change itself:" : "What no approval covers:";
  return {
    name: step?.key ?? FINAL,
    title: step
      ? `Review packet for ${plan.id}: all that would ship, with any earlier commits of the branch.`
      : `Review packet for the whole of ${plan.id}: all that would ship.`,
    notes: step ? removed : [...describeUnapproved(plan, comparisons), ...removed],
    files,
    first: pending.length ? { title, files: pending, covered: true } : undefined,
    log: plan.history.quick ? undefined : logOf(plan.steps),
  };
}
