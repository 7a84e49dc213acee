// After Agent, SendMessage and TaskStop: ends a run that left no report, and says what is next.
import type { HookCall } from "../claude/hook.ts";
import type { Reply } from "../claude/reply.ts";
import { afterRun, endRuns, NO_REPORT } from "../workflow/runs/end_run.ts";
import { ownRunOf } from "../workflow/session.ts";
import { type HookContext, inKnownSession } from "./shared/session.ts";

async function endReturnedRun(context: HookContext<"PostToolUse">): Promise<Reply> {
  const { workspace, session, payload: { tool, failed, backgroundId } } = context;
  const run = tool.kind === "stop-task" && !failed
    ? ownRunOf(session, tool.task)
    : session.runs.findLast(({ id }) => id === tool.id);
  if (!run || (tool.kind === "message" && !failed)) return {};
  if (backgroundId !== undefined) {
    run.background = true;
    run.agent = backgroundId || run.agent;
    return {};
  }
  await endRuns(context, NO_REPORT, (each) => each === run);
  return { context: await afterRun(workspace, run) };
}

export function agentResult(call: HookCall<"PostToolUse">): Promise<Reply> {
  return inKnownSession(call, endReturnedRun);
}
