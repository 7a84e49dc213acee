// SessionEnd: a session is remembered, in case it is resumed, only while it has a plan.
import { isFolder } from "../base/read.ts";
import { remove } from "../base/write.ts";
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { readAttachment } from "../plans/attachment.ts";
import { hasMaster } from "../plans/files.ts";
import { pruneSessions, sessionFolder } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { inKnownSession } from "./shared/context.ts";
import { endAllRuns } from "./shared/lost_runs.ts";

export async function sessionEnd(
  payload: Payload<"SessionEnd">,
  open: () => Workspace,
): Promise<Reply> {
  const workspace = open();
  await inKnownSession(workspace, payload, endAllRuns);
  const { plans } = readAttachment(workspace, payload.session);
  if (isFolder(workspace.vault) && !plans.some((id) => hasMaster(workspace.vault, id))) {
    remove(sessionFolder(workspace, payload.session));
  }
  pruneSessions(workspace);
  return {};
}
