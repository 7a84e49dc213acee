// SubagentStop: hands a critic's review over to the panel.
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { fileReview } from "../panel/filing.ts";
import { changePanelSession, type PanelSession } from "../panel/session.ts";
import type { Workspace } from "../workspace/workspace.ts";

export function criticStop(
  payload: Payload<"SubagentStop">,
  open: () => Workspace,
): Promise<Reply> {
  const workspace = open();
  const file = (session: PanelSession): Promise<Reply> => fileReview(workspace, session, payload);
  return changePanelSession(workspace, payload.session, file);
}
