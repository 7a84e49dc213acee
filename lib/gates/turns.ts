// The edges of turns and sessions.
import { isMachinePrompt, type Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { hasMaster } from "../plans/folder.ts";
import { forgetSession, pruneSessions, readSession } from "../plans/session.ts";
import { isFolder } from "../vault/read.ts";
import type { Workspace } from "../vault/workspace.ts";
import { afterRun } from "./agents.ts";
import { endLostRuns, endRuns, markWorked } from "./runs.ts";
import { inKnownSession, type Scene } from "../plans/scene.ts";

/** UserPromptSubmit. A message about an agent continues the turn, and a person's starts a new one. */
export async function promptSubmitted(scene: Scene): Promise<Reply> {
  const { workspace, session, payload } = scene;
  if (!isMachinePrompt(payload.prompt)) {
    await endLostRuns(scene);
    Object.assign(session, { worked: [], stall: undefined });
    if (session.closeOut !== payload.prompt_id) session.closeOut = undefined;
    return {};
  }
  // Only the frame is the client's. What follows it is the agent's own text.
  const frame = /^\s*<(?:task-notification>\s*<task-id>|(agent-message) from=")([\w-]+)/
    .exec(payload.prompt);
  const run = frame && session.runs.findLast((each) => each.agent === frame[2]);
  if (!run) return {};
  // A notice may be about the agent's earlier run, and a message may come from one still at work.
  if (!frame[1] && !run.resumed) {
    await endRuns(scene, "it ended without a report", (each) => each === run);
  }
  markWorked(session, run);
  return run.ended ? { context: await afterRun(workspace, run) } : {};
}

/** No agent and no turn outlives its client. */
export async function clientGone(scene: Scene): Promise<Reply> {
  await endRuns(scene, "its session ended", () => true);
  Object.assign(scene.session, { worked: [], stall: undefined, closeOut: undefined });
  return {};
}

/** SessionEnd. A session is remembered, in case it is resumed, only while it has a plan. */
export async function sessionEnded(workspace: Workspace, payload: Payload): Promise<Reply> {
  await inKnownSession(workspace, payload, clientGone);
  const { plans } = readSession(workspace, payload.session_id);
  if (isFolder(workspace.vault) && !plans.some((id) => hasMaster(workspace.vault, id))) {
    forgetSession(workspace, payload.session_id);
  }
  pruneSessions(workspace);
  return {};
}
