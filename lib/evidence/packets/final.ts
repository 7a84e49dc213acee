// The packet for the final review: what no approval covers, and then all that would ship.
import { editsBetween, emptyTree, entriesOf } from "../../git/edits.ts";
import { filesAdded } from "../../git/log.ts";
import { FINAL } from "../../plans/notes/files.ts";
import { isQuick, type Snapshot, type Trees } from "../../ledger/events.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { planRepos, startingTrees } from "../coverage/baseline.ts";
import { checkEvidence } from "../checks/evidence.ts";
import { changedNames, type Comparison, editsIfKept } from "../coverage/compare.ts";
import { originOfChanges, uncovered } from "../coverage/coverage.ts";
import { destinationOf, shippedSince } from "../checkouts/destination.ts";
import { type Changes, diffFiles } from "./diff_files.ts";
import { approvedEdits, oldestFirst } from "../coverage/other_plans.ts";
import { packetFolder } from "./saved.ts";
import { contractsIn, listFiles, logOf, packetNotes } from "./notes.ts";
import { layOut, type Packet } from "./layout.ts";
import type { DiffFile } from "./risk.ts";
import { codeFilter, fileName } from "../checkouts/checkouts.ts";

export interface Shipped extends Changes {
  /** The files that the branch's commits add, and that are gone again. */
  passing: string[];
}

/** The branch's own files since its merge base, and the plan's since the commit that the plan began on. */
export async function shipped(
  workspace: Workspace,
  plan: Plan,
  { checkout, options, edits }: Comparison,
  now: Snapshot,
): Promise<Shipped> {
  const mergeBase = now.head &&
    await shippedSince(
      workspace,
      plan,
      await destinationOf(workspace, checkout.workTree, plan.id),
      checkout.repo,
      now.head,
      options,
    );
  const receipts = await oldestFirst(approvedEdits(plan.ledger, checkout.repo, options));
  const own = new Set([...receipts, ...edits].map(({ path }) => path));
  const committed = new Map(
    (mergeBase ? await editsBetween(mergeBase, now.head!, options) : []).map((
      edit,
    ) => [edit.path, edit]),
  );
  const base = startingTrees(plan.ledger);
  const began = (base[checkout.key] ?? base[checkout.repo])?.head ?? await emptyTree(options);
  const sinceBase = (await editsIfKept(began, now.tree, options)).filter(({ path }) =>
    own.has(path)
  );
  const onBranch = (mergeBase ? await editsBetween(mergeBase, now.tree, options) : []).filter((
    { path },
  ) => own.has(path) || committed.has(path));

  const all = new Map([...sinceBase, ...onBranch].map((edit) => [edit.path, edit]));
  // The person's own uncommitted edit to a file of the branch is no part of the plan, and stays behind.
  for (const [path, edit] of committed) {
    if (all.has(path) && base[checkout.key]?.dirty?.[path] === all.get(path)!.after) {
      all.set(path, edit);
    }
  }
  const isCode = codeFilter(workspace, checkout);
  const added = mergeBase ? await filesAdded(mergeBase, now.head!, options) : [];
  const present = added.length ? await entriesOf(now.tree, options) : undefined;
  return {
    checkout,
    options,
    edits: [...all.values()].filter(({ path }) => isCode(path)),
    passing: added.filter((path) => isCode(path) && !present?.has(path) && !all.has(path)),
  };
}

/** A push publishes every commit, and a diff shows only where they end. */
export function historyNote(all: Shipped[]): string[] {
  return listFiles(
    "Committed and removed again, so in no diff, though the branch's history would publish them. " +
      "If one must not be published, request that its commits be squashed",
    all.flatMap(({ checkout, passing }) => passing.map((path) => fileName(checkout, path))),
  );
}

export async function finalPacket(workspace: Workspace, plan: Plan, now: Trees): Promise<Packet> {
  const repos = planRepos(plan);
  const comparisons = await uncovered(workspace, plan, now);
  const contracts = await contractsIn(workspace, repos);
  const filesOf = (changes: Changes[]): Promise<DiffFile[]> =>
    diffFiles(changes, isQuick(plan.ledger) ? undefined : logOf(plan.steps), contracts);
  const all = await Promise.all(
    comparisons.map((each) => shipped(workspace, plan, each, now[each.checkout.key])),
  );
  const open = await filesOf(comparisons);
  const head = [
    `Review packet for the whole of ${plan.id}: all that would ship.`,
    ...(await checkEvidence(workspace, plan, undefined, now)).lines,
    ...open.length
      ? comparisons.flatMap((each) =>
        listFiles(
          `NO APPROVAL COVERS these, ${originOfChanges(plan, each.checkout)}`,
          changedNames([each]),
        )
      )
      : ["Each of the plan's changes was approved in a step."],
    ...await packetNotes(workspace, plan, repos, comparisons, now, contracts),
    ...historyNote(all),
  ];
  const first = open.length
    ? { title: "What no approval covers:", files: open, covered: true }
    : undefined;
  const full = `${packetFolder(workspace, plan.id)}/${FINAL}.diff`;
  return layOut({ head, files: await filesOf(all), first, full }, workspace.config.packet.budget);
}
