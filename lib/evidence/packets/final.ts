// The packet of all that would ship: for the final review, and for a step's review that stands for it.
import { editsBetween, editsIfKept, emptyTree, entriesOf, type FileEdit } from "../../git/edits.ts";
import { filesAdded } from "../../git/log.ts";
import { storeOptions } from "../../git/store.ts";
import type { ListedFile, Snapshot, Trees } from "../../ledger/events.ts";
import { approvedFiles } from "../../ledger/history.ts";
import { FINAL } from "../../plans/notes/files.ts";
import { type Plan, planRepos, type Step } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Checkout, codeFilter, fileName, planCheckouts } from "../checkouts/checkouts.ts";
import { destinationOf, shippedSince } from "../checkouts/destination.ts";
import { checkEvidence } from "../checks/evidence.ts";
import { type Comparison, namesWithStatus } from "../coverage/compare.ts";
import { comparePlan, describeOrigin } from "../coverage/pending.ts";
import { withoutPersonsWork } from "../safety/persons_work.ts";
import { type Changes, diffFiles } from "./diff_files.ts";
import { layOutPacket } from "./layout.ts";
import { contractsIn, listFiles, logOf, packetNotes } from "./notes.ts";
import type { Packet } from "./saved.ts";

interface ShippedChanges extends Changes {
  /** The files that the branch's commits add, and that are gone again. */
  inHistoryOnly: string[];
}

/** The branch's own files since its merge base, and the plan's since the commit that the plan began on. `pending` are its unapproved paths. */
async function findShipped(
  workspace: Workspace,
  plan: Plan,
  checkout: Checkout,
  now: Snapshot,
  pending: string[],
): Promise<ShippedChanges> {
  const { history } = plan;
  const { key, repo, workTree } = checkout;
  const { head, tree } = now;
  const options = await storeOptions(workspace, workTree);
  const start = history.start[key] ?? history.start[repo];
  const whole = history.approvedWhole[key];
  const approved = [
    ...approvedFiles(history).filter((file) => file.repo === repo),
    ...start && whole ? await editsIfKept(start.tree, whole.tree, options) : [],
  ];
  const own = new Set([...approved.map(({ path }) => path), ...pending]);
  const sinceStart = await editsIfKept(start?.head ?? await emptyTree(options), tree, options);
  const all = new Map(
    sinceStart.filter(({ path }) => own.has(path)).map((edit) => [edit.path, edit]),
  );
  const isCode = codeFilter(workspace, checkout);
  const listCode = (): Promise<FileEdit[]> =>
    withoutPersonsWork(
      workspace,
      plan,
      checkout,
      [...all.values()].filter(({ path }) => isCode(path)),
    );
  if (!head) return { checkout, options, edits: await listCode(), inHistoryOnly: [] };

  const destination = await destinationOf(workspace, workTree, { plan: plan.id });
  const base = await shippedSince(workspace, plan, destination, repo, head, options);
  const committed = new Map(
    (await editsBetween(base, head, options)).map((edit) => [edit.path, edit]),
  );
  for (const edit of await editsBetween(base, tree, options)) {
    const { path, after } = edit;
    // The person's own uncommitted edit to a file of the branch is no part of the plan, and stays behind.
    const isPersons = history.start[key]?.dirty?.[path] === after;
    if (own.has(path) || committed.has(path)) {
      all.set(path, isPersons && committed.get(path) || edit);
    }
  }
  const added = await filesAdded(base, head, options);
  const present = added.length ? await entriesOf(tree, options) : undefined;
  const inHistoryOnly = added.filter((path) =>
    isCode(path) && !present?.has(path) && !all.has(path)
  );
  return { checkout, options, base, edits: await listCode(), inHistoryOnly };
}

/** Whether a review of the `listed` changes, in the snapshots `trees`, has seen all that a final review would. */
export async function showsAllThatShips(
  workspace: Workspace,
  plan: Plan,
  trees: Trees,
  listed: ListedFile[],
): Promise<boolean> {
  const keyOf = ({ path, before, after }: FileEdit): string => `${before} ${after} ${path}`;
  for (const checkout of planCheckouts(workspace, plan)) {
    if (!trees[checkout.key]) return false;
    const seen = listed.filter((file) => file.checkout === checkout.key);
    const { edits, inHistoryOnly } = await findShipped(
      workspace,
      plan,
      checkout,
      trees[checkout.key],
      seen.map(({ path }) => path),
    );
    if (inHistoryOnly.length || !new Set(edits.map(keyOf)).isSubsetOf(new Set(seen.map(keyOf)))) {
      return false;
    }
  }
  return true;
}

/** Says which changes no step's reviewer has seen. */
function describeUnapproved(plan: Plan, comparisons: Comparison[]): string[] {
  const lines = comparisons.flatMap((each) =>
    listFiles(
      `NO APPROVAL COVERS these, ${describeOrigin(plan, each.checkout)}`,
      namesWithStatus([each], "unreviewed", "superseded", "other-plan"),
    )
  );
  return lines.length ? lines : ["Each of the plan's changes was approved in a step."];
}

/** `step` is that of a quick plan, or one that mends a pull request. */
export async function finalPacket(
  workspace: Workspace,
  plan: Plan,
  now: Trees,
  step?: Step,
): Promise<Packet> {
  const repos = planRepos(plan);
  const comparisons = await comparePlan(workspace, plan, now);
  const contracts = await contractsIn(workspace, repos);
  const shipped = await Promise.all(
    comparisons.map(({ checkout, edits }) =>
      findShipped(workspace, plan, checkout, now[checkout.key], edits.map(({ path }) => path))
    ),
  );
  const [files, pending] = await Promise.all([diffFiles(shipped), diffFiles(comparisons)]);
  const head = [
    step
      ? `Review packet for ${plan.id}: all that would ship, with any earlier commits of the branch.`
      : `Review packet for the whole of ${plan.id}: all that would ship.`,
    ...(await checkEvidence(workspace, plan, step, now)).lines,
    ...step ? [] : describeUnapproved(plan, comparisons),
    ...await packetNotes(workspace, plan, repos, comparisons, now, contracts),
    // A push publishes every commit, and a diff shows only where they end.
    ...listFiles(
      "Committed and removed again, so in no diff, though the branch's history would publish them. " +
        "If one must not be published, request that its commits be squashed",
      shipped.flatMap(({ checkout, inHistoryOnly }) =>
        inHistoryOnly.map((path) => fileName(checkout, path))
      ),
    ),
  ];
  const title = step ? "The change itself:" : "What no approval covers:";
  return await layOutPacket(workspace, plan.id, {
    name: step?.key ?? FINAL,
    head,
    files,
    first: pending.length ? { title, files: pending, covered: true } : undefined,
    log: plan.history.quick ? undefined : logOf(plan.steps),
    contracts,
  });
}
