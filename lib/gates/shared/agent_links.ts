// Links agents that started together to their runs. They start in any order, and SubagentStart
// names no tool call, so each link waits for the client's record of which call started the agent.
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
export function linkAgents(session: Session, payload: Payload): void {
  if (!session.untied) return;
  const unlinked = session.untied.filter((agent) => {
    if (ownRunOf(session, agent)) return false;
    const record = agentRecord(payload, agent);
    const run = openRuns(session).find(({ id }) => id === record?.toolUseId);
    if (run) run.agent = agent;
    return !record;
  });
  session.untied = unlinked.length && openRuns(session).some(({ agent }) => !agent)
    ? unlinked
    : undefined;
  linkHelper(session, payload.agent);
}

/** Does the same for a session that was read without its lock, and updates that copy. */
export async function linkAgentsWithLock(
  workspace: Workspace,
  payload: Payload,
  read: Session,
): Promise<Session> {
  if (!read.untied || !payload.agent) return read;
  return await withSession(workspace, payload.session, ({ session }) => {
    linkAgents(session, payload);
    return Object.assign(read, session);
  });
}
