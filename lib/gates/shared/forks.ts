// A fork has an id of its own, and carries on with the plans of the session that it was copied from.
import type { Payload } from "../../claude/payload.ts";
import { onceWritten, parentSession } from "../../claude/transcript.ts";
import { inherit, readSession, type Session } from "../../workflow/session.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** With `--fork-session`, the client writes the transcript only once the model has been asked. */
const AFTER_A_REPLY = ["PreToolUse", "TaskCompleted", "Stop"];

/** Attaches a fork to its parent's plans, as soon as the transcript names the parent. */
export async function followParent(
  workspace: Workspace,
  session: Session,
  { event, transcript, session: id }: Payload,
): Promise<void> {
  if (!session.forked) return;
  const read = (): string | undefined => parentSession(transcript, id);
  const due = AFTER_A_REPLY.includes(event);
  const parent = due ? await onceWritten(read) : read();
  if (parent) inherit(session, readSession(workspace, parent));
  else if (due) {
    workspace.env.warn(
      "Cannot tell which session this one was forked from, so it has none of that one's plans. " +
        "To put it under a plan's gates, have it run `vaultgate plan:resume`.",
    );
  }
  if (parent || due) session.forked = undefined;
}

/** Reads the session, with its parent's plans if it is a fork. Nothing is saved. */
export async function sessionWithParent(workspace: Workspace, payload: Payload): Promise<Session> {
  const session = readSession(workspace, payload.session);
  await followParent(workspace, session, payload);
  return session;
}
