// SubagentStop: hands an executor's or a reviewer's final message over to be filed.
import { remove } from "../base/write.ts";
import { agentRecord } from "../claude/agents.ts";
import type { Reply } from "../claude/reply.ts";
import { endRuns, NO_REPORT } from "../workflow/end_run.ts";
import { fileReport } from "../workflow/file_report.ts";
import { openRuns } from "../workflow/session.ts";
import { type HookContext, sessionHook } from "./shared/context.ts";
import { commandsSince, marksFolder } from "./shared/shell_marks.ts";

async function fileMessage(context: HookContext<"SubagentStop">): Promise<Reply> {
  const { workspace, session, payload } = context;
  const { agent, message: text, model } = payload;
  const run = openRuns(session).find((each) => each.agent === agent.id && each.type === agent.type);
  if (!run) return {};
  // If a dispatch was denied, an agent that something else started may have been tied to its run.
  const startedBy = run.resumed ? undefined : agentRecord(payload, agent.id)?.toolUseId;
  if (startedBy && startedBy !== run.id) {
    await endRuns(context, NO_REPORT, (each) => each === run);
    return {};
  }
  const report = { text, model, commandsSince: commandsSince(workspace, payload) };
  const filing = await fileReport(context, run, report);
  if (!filing.filed) return { refuse: `vaultgate: ${filing.sendBack}` };
  remove(marksFolder(workspace, payload));
  return { notice: filing.notice };
}

export const agentStop = sessionHook(fileMessage);
