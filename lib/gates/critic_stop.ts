// SubagentStop: hands a critic's review over to the panel.
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { fileReview } from "../panel/filing.ts";
import { changePanelSession } from "../panel/session.ts";
import type { Workspace } from "../workspace/workspace.ts";

export function criticStop(
  payload: Payload<"SubagentStop">,
  open: () => Workspace,
): Promise<Reply> {
  const workspace = open();
  return changePanelSession(
    workspace,
    payload.session,
    (session) => fileReview(workspace, session, payload),
  );
}
