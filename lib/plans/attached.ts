import type { Workspace } from "../vault/workspace.ts";
import type { Session } from "./session.ts";
import { type PlanState, stateOf } from "./state.ts";
import { hasMaster, loadPlan } from "./store.ts";

/**
 * The plans that a session is attached to, the latest first. A draft whose write never happened is
 * left out. Any other plan that has vanished is damaged, and still holds the session.
 */
export function attachedStates(workspace: Workspace, session: Session): Promise<PlanState[]> {
  const ids = session.plans.filter((id) =>
    !session.drafts.includes(id) || hasMaster(workspace.vault, id)
  );
  return Promise.all(ids.reverse().map(async (id) => stateOf(await loadPlan(workspace, id))));
}
