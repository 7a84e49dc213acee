import type { Payload } from "../../claude/payload.ts";
import type { ToolCall } from "../../claude/tools.ts";
import { linkHelper, readSession, type Session } from "../../workflow/session.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** An edit tool's call, and the session that makes it. */
export interface EditContext {
  workspace: Workspace;
  session: Session;
  payload: Payload;
  call: ToolCall<"edit">;
}

/** Reads the session. It takes the lock only to record a new fork or a new helper agent. */
export async function sessionOf(workspace: Workspace, payload: Payload): Promise<Session> {
  const session = readSession(workspace, payload.session);
  if (!session.forked && !linkHelper(session, payload.agent)) return session;
  await (await import("../shared/context.ts")).inKnownSession(workspace, payload, () => ({}));
  return readSession(workspace, payload.session);
}
