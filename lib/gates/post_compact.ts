// PostCompact: saves the compaction summary in the session's note, for later sessions to find.
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { journal } from "../knowledge/memory/journal.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** The summary without its tags, and without the reasoning that the model put before it. */
function summaryIn(text: string): string {
  const rest = text.replace(/^\s*<analysis>[^]*?<\/analysis>/, "").trim();
  return rest.replace(/^<summary>|<\/summary>$/g, "").trim();
}

export async function postCompact(
  payload: Payload<"PostCompact">,
  open: () => Workspace,
): Promise<Reply> {
  const summary = summaryIn(payload.summary);
  // A subagent's summary is skipped, since its report describes its task better.
  if (summary && !payload.agent) await journal(open(), { summary });
  return {};
}
