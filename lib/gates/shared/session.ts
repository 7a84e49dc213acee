// Gives a gate its session, brought up to date with what the client has recorded since the last
// hook: the parent of a fork, and the run that each agent belongs to.
import { agentRecord } from "../../claude/agents.ts";
import type { HookCall } from "../../claude/hook.ts";
import type { HookEvent, Payload } from "../../claude/payload.ts";
import type { Reply } from "../../claude/reply.ts";
import type { Run } from "../../workflow/runs/run.ts";
import {
  inherit,
  linkHelper,
  openRuns,
  ownRunOf,
  readSession,
  runOf,
  type Session,
  withSession,
} from "../../workflow/session.ts";

/** A call that holds its session's lock. Changes to `session` are saved when that is released. */
export interface HookContext<Event extends HookEvent = HookEvent> extends HookCall<Event> {
  sessionId: string;
  session: Session;
}

/** With `--fork-session`, the client writes the transcript only once the model has been asked. */
const AFTER_A_REPLY = ["PreToolUse", "TaskCompleted", "Stop"];

/**
 * Reads the session, with its parent's plans if it is a fork whose transcript names the parent by
 * now. Nothing is saved.
 */
export async function sessionWithParent(
  { workspace, payload }: HookCall,
  session = readSession(workspace, payload.session),
): Promise<Session> {
  if (!session.forked) return session;
  const { onceWritten, parentSession } = await import("../../claude/transcript.ts");
  const read = (): string | undefined => parentSession(payload.transcript, payload.session);
  const due = AFTER_A_REPLY.includes(payload.event);
  const parent = due ? await onceWritten(read) : read();
  if (parent) inherit(session, readSession(workspace, parent));
  else if (due) {
    workspace.env.warn(
      "Cannot tell which session this one was forked from, so it has none of that one's plans. " +
        "To put it under a plan's gates, have it run `vaultgate plan:resume`.",
    );
  }
  if (parent || due) session.forked = undefined;
  return session;
}

/**
 * Links agents that started together to their runs. They start in any order, and SubagentStart
 * names no tool call, so each link waits for the client's record of which call started the agent.
 */
function linkAgents(session: Session, payload: Payload): void {
  const unlinked = (session.untied ?? []).filter((agent) => {
    if (ownRunOf(session, agent)) return false;
    const record = agentRecord(payload, agent);
    const run = openRuns(session).find(({ id }) => id === record?.toolUseId);
    if (run) run.agent = agent;
    return !record;
  });
  const isWaiting = unlinked.length && openRuns(session).some(({ agent }) => !agent);
  session.untied = isWaiting ? unlinked : undefined;
  linkHelper(session, payload.agent);
}

export function inSession<Event extends HookEvent, T>(
  call: HookCall<Event>,
  action: (context: HookContext<Event>) => T | Promise<T>,
): Promise<T> {
  const { workspace, payload } = call;
  return withSession(workspace, payload.session, async (context) => {
    linkAgents(await sessionWithParent(call, context.session), payload);
    return await action({ ...context, payload });
  });
}

/** Like `inSession`, but a session that never touched a plan passes at once and leaves no file. */
export async function inKnownSession<Event extends HookEvent>(
  call: HookCall<Event>,
  answer: (context: HookContext<Event>) => Promise<Reply>,
): Promise<Reply> {
  return call.payload.isStranger ? {} : await inSession(call, answer);
}

/** Reads the session. It takes the lock only if there is a fork or an agent to link. */
export async function currentSession(call: HookCall): Promise<Session> {
  const { agent, session: id } = call.payload;
  const session = readSession(call.workspace, id);
  const isBehind = session.forked || (agent && session.untied) || linkHelper(session, agent);
  return isBehind ? await inSession(call, (context) => context.session) : session;
}

/** The run whose rights the calling agent has. The main thread has none. */
export async function callersRun(call: HookCall): Promise<Run | undefined> {
  const { agent } = call.payload;
  return agent && runOf(await currentSession(call), agent.id);
}
