// Frees the snapshots that only ended plans needed.
import { isLocked } from "../../base/lock.ts";
import { pruneStore, storeOptions } from "../../git/store.ts";
import type { History } from "../../ledger/history.ts";
import { listPlans } from "../../plans/notes/files.ts";
import type { Plan } from "../../plans/state/plan.ts";
import { isLocal } from "../../plans/store/ownership.ts";
import { runnerLock } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { checkoutsOf } from "../checkouts/checkouts.ts";
import { prunePackets } from "../packets/saved.ts";
import { listPlanHistories } from "./approvals.ts";

function listTrees({ bases, dispatches, ends, overrides }: History): string[] {
  const snapshots = [...bases, ...dispatches, ...ends, ...overrides].flatMap(({ trees }) =>
    Object.values(trees ?? {})
  );
  return snapshots.map(({ tree }) => tree);
}

/** Call it when `ended` has been closed or abandoned. */
export async function freeSnapshots(workspace: Workspace, ended: Plan): Promise<void> {
  prunePackets(workspace, ended);
  const plans = await listPlanHistories(workspace);
  const open = plans.map(({ history }) => history);
  // A running agent's snapshots are not in a ledger yet. The next plan to end frees these too.
  if (open.some((history) => history.running.length && isLocal(workspace, history))) return;
  // A runner also takes snapshots after it has closed its plan, to commit the notes and to ship.
  const others = listPlans(workspace).filter((id) => id !== ended.id);
  if (others.some((id) => isLocked(runnerLock(workspace, id)))) return;
  const workTrees = checkoutsOf(workspace, ended).map(({ workTree }) => workTree);
  for (const workTree of new Map(workTrees.map((each) => [each.commonDir, each])).values()) {
    await pruneStore(open.flatMap(listTrees), await storeOptions(workspace, workTree));
  }
}
