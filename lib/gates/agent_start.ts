// SubagentStart: links a new agent to the dispatch that is waiting for one of its type.
import { Refusal } from "../base/errors.ts";
import type { HookCall } from "../claude/hook.ts";
import type { Reply } from "../claude/reply.ts";
import { changePanelSession } from "../panel/session.ts";
import { isCritic } from "../workflow/runs/roles.ts";
import { resumedLaunch } from "../workflow/runs/run.ts";
import { openRuns, ownRunOf } from "../workflow/session.ts";
import { type HookContext, inKnownSession } from "./shared/session.ts";

async function linkToRun(context: HookContext<"SubagentStart">): Promise<Reply> {
  const { session, payload: { agent, turn, transcript } } = context;
  const earlier = ownRunOf(session, agent.id);
  const waiting = earlier
    ? []
    : openRuns(session).filter((run) => !run.agent && run.type === agent.type);
  if (waiting.length === 1) waiting[0].agent = agent.id;
  else if (waiting.length) session.untied = [...session.untied ?? [], agent.id];
  if (!earlier?.ended || earlier.role !== "executor") return {};
  // The person, or a background command of its own, woke a finished executor.
  const { plan, note } = earlier;
  const launch = resumedLaunch(earlier, crypto.randomUUID(), turn, transcript);
  const { startRun } = await import("../workflow/runs/start_run.ts");
  try {
    await startRun(context, { plan, note }, launch);
    return {};
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return {
      context: `vaultgate: your run on ${note} is over. Change nothing, and end your turn.`,
    };
  }
}

export async function agentStart(call: HookCall<"SubagentStart">): Promise<Reply> {
  const { id, type } = call.payload.agent;
  if (!isCritic(type)) return await inKnownSession(call, linkToRun);
  await changePanelSession(call.workspace, call.payload.session, ({ critics }) => {
    const waiting = critics.find(({ agent }) => agent === id) ??
      critics.find(({ agent }) => !agent);
    if (waiting) waiting.agent = id;
  });
  return {};
}
