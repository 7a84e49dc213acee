// Frees the snapshots that only ended plans needed.
import { pruneStore, storeOptions } from "../../git/store.ts";
import { type Entry, runsIn } from "../../ledger/events.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { isApproval } from "./baseline.ts";
import { isLocal, otherPlans } from "./other_plans.ts";
import { prunePackets } from "../packets/saved.ts";
import { checkoutsOf, withNewRepos } from "../checkouts/checkouts.ts";

function treesIn(ledger: Entry[]): string[] {
  return ledger.flatMap((entry) =>
    entry.kind === "stray"
      ? entry.tree
      : "trees" in entry
      ? Object.values(entry.trees ?? {}).map(({ tree }) => tree)
      : []
  );
}

/** Call it when `ended` has been closed or abandoned. */
export async function reclaim(workspace: Workspace, ended: Plan): Promise<void> {
  prunePackets(workspace, ended);
  const open = await otherPlans(workspace, undefined, undefined);
  // A running agent's snapshots are not in a ledger yet. The next plan to end frees these too.
  if (open.some(({ ledger }) => runsIn(ledger).some((run) => isLocal(workspace, run)))) {
    return;
  }
  // A version 1 approval lists no files, so a plan that overlaps it reads its snapshots.
  const began = open.flatMap(({ ledger }) => ledger[0]?.at ?? []).sort()[0];
  const needed = (began ? await otherPlans(workspace, undefined, began) : [])
    .filter((plan) => plan.open || plan.ledger.filter(isApproval).some(({ files }) => !files));
  const trees = needed.flatMap(({ ledger }) => treesIn(ledger));
  const checkouts = checkoutsOf(withNewRepos(workspace, ended), []);
  for (
    const workTree of new Map(checkouts.map(({ workTree }) => [workTree.commonDir, workTree]))
      .values()
  ) {
    await pruneStore(trees, await storeOptions(workspace, workTree));
  }
}
