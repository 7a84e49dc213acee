// Ends the runs whose agents have gone without the client firing a hook.
import { agentRecord, START_MS } from "../../claude/agents.ts";
import type { Reply } from "../../claude/reply.ts";
import { endRuns, NO_REPORT } from "../../workflow/runs/end_run.ts";
import { endTurn, helpersOf } from "../../workflow/session.ts";
import type { HookContext } from "./context.ts";
import { linkAgents } from "./agent_links.ts";

/**
 * Call this when the main thread acts. No hook fires when Esc stops a foreground agent, when
 * `maxTurns` stops a background one, or when a dispatch is denied after the gate let it through.
 */
export function endLostRuns(context: HookContext): Promise<void> {
  const { payload, workspace, session } = context;
  linkAgents(session, payload);
  return endRuns(context, NO_REPORT, (run) => {
    if (!run.background && run.prompt !== payload.turn) return true;
    if (!run.agent) return !session.untied && workspace.env.now().getTime() - run.at > START_MS;
    // An agent that waits for its helper counts as finished until the helper wakes it.
    const agents = [run.agent, ...helpersOf(session, run)];
    return !run.resumed && agents.every((id) => agentRecord(payload, id)?.finished === true);
  });
}

/** Ends every run and the turn, for when the client has exited or restarted. */
export async function endAllRuns(context: HookContext): Promise<Reply> {
  await endRuns(context, "its session ended", () => true);
  endTurn(context.session);
  return {};
}
