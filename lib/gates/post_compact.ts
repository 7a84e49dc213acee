// PostCompact: what the session kept of itself goes in its note, where later sessions can find it.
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
  // A subagent's summary is of its own task, which its report tells better.
  if (summary && !payload.agent) await journal(open(), { summary });
  return {};
}
