// SubagentStop: hands an executor's or a reviewer's final message over to be filed.
import { agentRecord, helpersAtWork } from "../claude/agents.ts";
import type { HookCall } from "../claude/hook.ts";
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { onceWritten } from "../claude/transcript.ts";
import { MASTER } from "../plans/notes/files.ts";
import { commandFor } from "../plans/state/advice.ts";
import { loadState } from "../plans/store/load.ts";
import { endRuns, NO_REPORT } from "../workflow/runs/end_run.ts";
import { fileReport } from "../workflow/runs/file_report.ts";
import type { Run } from "../workflow/runs/run.ts";
import { openRuns } from "../workflow/session.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type HookContext, inKnownSession } from "./shared/session.ts";

/**
 * The helpers that an agent has stopped to wait for. The interactive client runs them in the
 * background, and wakes the agent when they end. Under `-p` they run in the foreground.
 */
async function findAwaitedHelpers(payload: Payload<"SubagentStop">): Promise<string[]> {
  if (!agentRecord(payload, payload.agent.id)) return [];
  const running = payload.backgroundTasks.filter(({ isAgent }) => isAgent);
  await onceWritten(() => running.every(({ id }) => agentRecord(payload, id)) || undefined);
  return helpersAtWork(payload, payload.agent.id);
}

async function runnerHint(workspace: Workspace, { plan, note }: Run): Promise<string | undefined> {
  if (note !== MASTER || !(await loadState(workspace, plan)).master.approved) return;
  const command = commandFor({ id: plan }, "plan:run");
  return `vaultgate: ${plan} is approved. To leave it running with fewer tokens, stop here and run \`${command}\` in your terminal.`;
}

async function fileMessage(
  context: HookContext<"SubagentStop">,
  helpers: string[],
): Promise<Reply> {
  const { workspace, session, payload } = context;
  const { agent, message: text, model } = payload;
  const run = openRuns(session).find((each) => each.agent === agent.id && each.type === agent.type);
  if (!run) return {};
  // If a dispatch was denied, an unrelated agent may have been linked to its run.
  const startedBy = run.resumed ? undefined : agentRecord(payload, agent.id)?.toolUseId;
  if (startedBy && startedBy !== run.id) {
    await endRuns(context, NO_REPORT, (each) => each === run);
    return {};
  }
  for (const helper of helpers) session.helpers[helper] ??= run.id;
  if (helpers.length) return {};

  const filing = await fileReport(context, run, { text, model });
  if (!filing.filed) return { refuse: `vaultgate: ${filing.sendBack}` };
  return { notice: [filing.notice, await runnerHint(workspace, run)].filter(Boolean).join("\n") };
}

export async function agentStop(call: HookCall<"SubagentStop">): Promise<Reply> {
  // A helper that is just starting needs the session's lock, so this comes before taking it.
  const helpers = await findAwaitedHelpers(call.payload);
  return inKnownSession(call, (context) => fileMessage(context, helpers));
}
