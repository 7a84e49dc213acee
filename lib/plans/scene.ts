import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { changeSession, isKnownSession, type Session } from "./session.ts";
import type { Workspace } from "../vault/workspace.ts";

/** What every hook that tracks agents works with. */
export interface Scene {
  workspace: Workspace;
  session: Session;
  payload: Payload;
}

/** Answers under the session's lock. */
export function inSession(
  workspace: Workspace,
  payload: Payload,
  answer: (scene: Scene) => Reply | Promise<Reply>,
): Promise<Reply> {
  return changeSession(
    workspace,
    payload.session_id,
    (session) => answer({ workspace, session, payload }),
  );
}

/** The same, but a session that never touched a plan passes at once and leaves nothing on disk. */
export function inKnownSession(
  workspace: Workspace,
  payload: Payload,
  answer: (scene: Scene) => Reply | Promise<Reply>,
): Reply | Promise<Reply> {
  return isKnownSession(workspace, payload.session_id) ? inSession(workspace, payload, answer) : {};
}
