// PostCompact: saves the compaction summary in the session's note, for later sessions to find.
import type { HookCall } from "../claude/hook.ts";
import type { Reply } from "../claude/reply.ts";
import { journal } from "../knowledge/memory/journal.ts";

/** The summary without its tags, and without the reasoning that the model put before it. */
function summaryIn(text: string): string {
  const rest = text.replace(/^\s*<analysis>[^]*?<\/analysis>/, "").trim();
  return rest.replace(/^<summary>|<\/summary>$/g, "").trim();
}

export async function postCompact(call: HookCall<"PostCompact">): Promise<Reply> {
  const summary = summaryIn(call.payload.summary);
  // A subagent's summary is skipped, since its report describes its task better.
  if (summary && !call.payload.agent) await journal(call.workspace, { summary });
  return {};
}
