// SessionEnd: keeps a session's state for a later resume only if the session has a plan, or has
// changed code that a later plan or Stop must know about.
import { entryNames, isFolder, statOf } from "../base/read.ts";
import { remove } from "../base/write.ts";
import type { HookCall } from "../claude/hook.ts";
import type { Reply } from "../claude/reply.ts";
import { readAttachment } from "../plans/store/attachment.ts";
import { surveyPlans } from "../plans/store/ended_plans.ts";
import { hasMaster } from "../plans/notes/files.ts";
import { EDIT_LOG, listSessions, OFFERED, sessionFolder, WATCH } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { inKnownSession } from "./shared/session.ts";
import { endAllRuns } from "./shared/lost_runs.ts";

const KEPT_DAYS = 90;

/** Forgets sessions that have been idle for longer than the client keeps them resumable. */
function pruneSessions(workspace: Workspace): void {
  const oldest = workspace.env.now().getTime() - KEPT_DAYS * 86_400_000;
  for (const folder of listSessions(workspace).map((id) => sessionFolder(workspace, id))) {
    if (Number(statOf(folder)?.mtime ?? oldest) < oldest) remove(folder);
  }
}

export async function sessionEnd(call: HookCall<"SessionEnd">): Promise<Reply> {
  const { workspace, payload } = call;
  await inKnownSession(call, async (context) => {
    // Under `-p`, the client exits after an API error without waiting for StopFailure's hook.
    const isInterrupted = context.session.worked.length > 0;
    await endAllRuns(context);
    if (isInterrupted) {
      const { recordInterruptedTurn } = await import("./shared/unfinished.ts");
      await recordInterruptedTurn(context, "The session ended in the middle of a turn.");
    }
    return {};
  });
  const { plans } = readAttachment(workspace, payload.session);
  if (isFolder(workspace.vault) && !plans.some((id) => hasMaster(workspace.vault, id))) {
    const folder = sessionFolder(workspace, payload.session);
    const remembers = statOf(`${folder}/${EDIT_LOG}`) || (statOf(`${folder}/${WATCH}`) &&
      (await import("../evidence/coverage/watch.ts")).hasClosedPlan(workspace, payload.session));
    const kept = [
      ...remembers ? [EDIT_LOG, WATCH] : [],
      ...statOf(`${folder}/${OFFERED}`) ? [OFFERED] : [],
    ];
    for (const name of entryNames(folder)) if (!kept.includes(name)) remove(`${folder}/${name}`);
    if (!kept.length) remove(folder);
  }
  pruneSessions(workspace);
  // The next start checks only the latest closed plans, so some of the rest are checked now.
  if (isFolder(workspace.vault)) await surveyPlans(workspace, "sample");
  return {};
}
