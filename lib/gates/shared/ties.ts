// Ties agents that started together to their runs. They start in any order and SubagentStart names
// no tool call, so nothing is guessed: each waits for the client's record of which call started it.
import { agentRecord } from "../../claude/agents.ts";
import type { Payload } from "../../claude/payload.ts";
import {
  linkHelper,
  openRuns,
  ownRunOf,
  type Session,
  withSession,
} from "../../workflow/session.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** Call this with the session's lock held. */
export function tieAgents(session: Session, payload: Payload): void {
  if (!session.untied) return;
  const untied = session.untied.filter((agent) => {
    if (ownRunOf(session, agent)) return false;
    const record = agentRecord(payload, agent);
    const run = openRuns(session).find(({ id }) => id === record?.toolUseId);
    if (run) run.agent = agent;
    return !record;
  });
  session.untied = untied.length && openRuns(session).some(({ agent }) => !agent)
    ? untied
    : undefined;
  linkHelper(session, payload.agent);
}

/** Brings up to date a session that was read without its lock. */
export async function tiedSession(
  workspace: Workspace,
  payload: Payload,
  read: Session,
): Promise<Session> {
  if (!read.untied || !payload.agent) return read;
  return await withSession(workspace, payload.session, ({ session }) => {
    tieAgents(session, payload);
    return Object.assign(read, session);
  });
}
