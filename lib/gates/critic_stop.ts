// SubagentStop: hands a critic's review over to the panel.
import type { HookCall } from "../claude/hook.ts";
import type { Reply } from "../claude/reply.ts";
import { fileReview } from "../panel/filing.ts";
import { changePanelSession, type PanelSession } from "../panel/session.ts";

export function criticStop({ workspace, payload }: HookCall<"SubagentStop">): Promise<Reply> {
  const file = (session: PanelSession): Promise<Reply> => fileReview(workspace, session, payload);
  return changePanelSession(workspace, payload.session, file);
}
