// Ends the runs whose agents have gone without the client firing a hook.
import { agentRecord, START_MS } from "../../claude/agents.ts";
import type { OpenRun } from "../../workflow/runs/run.ts";
import { endTurn, helpersOf, openRuns } from "../../workflow/session.ts";
import type { HookContext } from "./session.ts";

/**
 * Call this when the main thread acts. No hook fires when Esc stops a foreground agent, when
 * `maxTurns` stops a background one, or when a dispatch is denied after the gate let it through.
 */
export async function endLostRuns(context: HookContext): Promise<void> {
  const { payload, workspace, session } = context;
  const isLost = (run: OpenRun): boolean => {
    if (!run.background && run.prompt !== payload.turn) return true;
    if (!run.agent) return !session.untied && workspace.env.now().getTime() - run.at > START_MS;
    // An agent that waits for its helper counts as finished until the helper wakes it.
    const agents = [run.agent, ...helpersOf(session, run)];
    return !run.resumed && agents.every((id) => agentRecord(payload, id)?.finished === true);
  };
  if (!openRuns(session).some(isLost)) return;
  const { endRuns, NO_REPORT } = await import("../../workflow/runs/end_run.ts");
  await endRuns(context, NO_REPORT, isLost);
}

/** Ends every run and the turn, for when the client has exited or restarted. */
export async function endAllRuns(context: HookContext): Promise<void> {
  if (openRuns(context.session).length) {
    const { endRuns } = await import("../../workflow/runs/end_run.ts");
    await endRuns(context, "its session ended", () => true);
  }
  endTurn(context.session);
}
