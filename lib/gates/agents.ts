// Follows gated agents from their start to their return, so that each report finds its note.
import { asText } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { advice } from "../plans/advice.ts";
import type { Run } from "../plans/session.ts";
import { loadState } from "../plans/store.ts";
import { Refusal } from "../vault/failure.ts";
import type { Workspace } from "../vault/workspace.ts";
import { isCritic } from "./roles.ts";
import { endRuns, openRuns, startRun } from "./runs.ts";
import type { Scene } from "../plans/scene.ts";

/** What the orchestrator is told when one of its agents comes back. */
export async function afterRun(workspace: Workspace, run: Run): Promise<string> {
  const state = await loadState(workspace, run.plan);
  const last = state.plan.ledger.findLast((entry) => "run" in entry && entry.run === run.id);
  const unfiled = last?.kind === "ended"
    ? `The ${run.role} left no report, so nothing was filed. `
    : "";
  const withheld = last?.kind === "review" && last.withheld
    ? `The approval does not count. ${last.text} `
    : "";
  return `vaultgate: ${unfiled}${withheld}Next for ${run.plan}: ${advice(state)}`;
}

/** SubagentStart: ties the new agent to the dispatch that is waiting for one of its type. */
export async function agentStarted(scene: Scene): Promise<Reply> {
  const { session, payload: { agent_id: agent, agent_type } } = scene;
  if (isCritic(agent_type) && !session.critics.some((each) => each.agent === agent)) {
    const waiting = session.critics.find((each) => !each.agent);
    if (waiting) waiting.agent = agent;
  }
  const earlier = session.runs.findLast((run) => run.agent === agent);
  if (!earlier) {
    const waiting = openRuns(session).find((run) => !run.agent && run.type === agent_type);
    if (waiting) waiting.agent = agent;
  }
  if (!earlier?.ended || earlier.role !== "executor") return {};
  // The person, or a background command of its own, woke a finished executor.
  const { plan, note, role, type, name } = earlier;
  try {
    await startRun(scene, { plan, note }, {
      role,
      type,
      name,
      agent,
      resumed: true,
      background: true,
    });
    return {};
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return {
      context: `vaultgate: your run on ${note} is over. Change nothing, and end your turn.`,
    };
  }
}

/** PostToolUse and PostToolUseFailure of Agent, SendMessage and TaskStop. */
export async function agentReturned(scene: Scene): Promise<Reply> {
  const { workspace, session, payload } = scene;
  const response = payload.tool_response;
  const failed = payload.hook_event_name === "PostToolUseFailure" || response.success === false;
  const stopped = payload.tool_name === "TaskStop" && !failed;
  const task = asText(response.task_id) || asText(payload.tool_input.task_id);
  const run = session.runs.findLast((each) =>
    stopped ? each.agent === task : each.id === payload.tool_use_id
  );
  if (!run || (payload.tool_name === "SendMessage" && !failed)) return {};
  if (response.status === "async_launched") {
    Object.assign(run, { background: true, agent: asText(response.agentId) || run.agent });
    return {};
  }
  await endRuns(scene, "it ended without a report", (each) => each === run);
  return { context: await afterRun(workspace, run) };
}
