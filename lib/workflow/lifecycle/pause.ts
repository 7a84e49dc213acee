// Pausing is how a person escapes a plan's gates, so it detaches the sessions even if the vault
// cannot be read or written.
import { explain, isExpected, Refusal, unlessFailed } from "../../base/errors.ts";
import { selectPlan } from "../../plans/store/select.ts";
import type { PlanState } from "../../plans/state/state.ts";
import { loadState } from "../../plans/store/load.ts";
import { listSessions } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { overridePlan, type OverrideRequest } from "./override.ts";
import { detachAll, readSession } from "../session.ts";

/** Finds the plan to pause from the session files alone, without reading the vault. */
function findAttachedPlan(workspace: Workspace, wanted: string | undefined): string | undefined {
  const { session } = workspace.env;
  const own = session && wanted === undefined ? [session] : listSessions(workspace);
  const held = [...new Set(own.flatMap((id) => readSession(workspace, id).plans))];
  if (wanted !== undefined) return held.find((id) => id === wanted);
  return session || held.length === 1 ? held.at(-1) : undefined;
}

/** Pauses a plan. The returned `state` is absent if the vault cannot be read. */
export async function pausePlan(
  workspace: Workspace,
  request: Omit<OverrideRequest, "verb">,
): Promise<{ id: string; state?: PlanState; message: string }> {
  try {
    const paused = await overridePlan(workspace, { ...request, verb: "pause" });
    return { id: paused.state.plan.id, ...paused };
  } catch (error) {
    if (!isExpected(error) || error instanceof Refusal) throw error;
    const id = await unlessFailed(() => selectPlan(workspace, request.plan)) ??
      findAttachedPlan(workspace, request.plan);
    if (!id) throw error;
    await detachAll(workspace, id);
    return {
      id,
      state: await unlessFailed(() => loadState(workspace, id)),
      message: `No session is attached to ${id} now. The pause is not recorded. ${explain(error)}`,
    };
  }
}
