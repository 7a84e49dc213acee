// Ends a turn on purpose. It lasts for that turn alone, so it is in the session and not the ledger.
import { Refusal } from "../../base/errors.ts";
import { masked } from "../../base/secrets.ts";
import { isOpen, type PlanState } from "../../plans/state/state.ts";
import { loadState } from "../../plans/store/load.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { withSession } from "../session.ts";

export async function waitOnPlan(
  workspace: Workspace,
  id: string,
  reason: string,
): Promise<PlanState> {
  if (!reason.trim()) {
    throw new Refusal(`Cannot wait on ${id} without a reason. Give it as an argument.`);
  }
  const state = await loadState(workspace, id);
  if (!isOpen(state)) {
    throw new Refusal(`Cannot wait on ${id}: it is ${state.phase}. Just end the turn.`);
  }
  const { env } = workspace;
  if (env.session) {
    await withSession(workspace, env.session, ({ session }) => {
      session.waits = { ...session.waits, [id]: masked(env, reason) };
    });
  }
  return state;
}
