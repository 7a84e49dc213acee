import { statOf } from "../../base/read.ts";
import type { HookEvent, Payload } from "../../claude/payload.ts";
import type { Reply } from "../../claude/reply.ts";
import { linkHelper, type SessionContext, withSession } from "../../workflow/session.ts";
import { sessionFile } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** What a hook works with while it holds the session's lock. */
export interface HookContext<Event extends HookEvent = HookEvent> extends SessionContext {
  payload: Payload<Event>;
}

type Answer<Event extends HookEvent> = (context: HookContext<Event>) => Reply | Promise<Reply>;

export function inSession<Event extends HookEvent>(
  workspace: Workspace,
  payload: Payload<Event>,
  answer: Answer<Event>,
): Promise<Reply> {
  return withSession(workspace, payload.session, async (context) => {
    const { session } = context;
    if (session.forked) {
      await (await import("./forks.ts")).followParent(workspace, session, payload);
    }
    linkHelper(session, payload.agent);
    return await answer({ ...context, payload });
  });
}

/** Like `inSession`, but a session that never touched a plan passes at once and leaves no file. */
export function inKnownSession<Event extends HookEvent>(
  workspace: Workspace,
  payload: Payload<Event>,
  answer: Answer<Event>,
): Reply | Promise<Reply> {
  if (!statOf(sessionFile(workspace, payload.session))) return {};
  return inSession(workspace, payload, answer);
}

/** A hook that does all its work through `inKnownSession`. */
export function sessionHook<Event extends HookEvent>(
  answer: Answer<Event>,
): (payload: Payload<Event>, open: () => Workspace) => Reply | Promise<Reply> {
  return (payload, open) => inKnownSession(open(), payload, answer);
}
