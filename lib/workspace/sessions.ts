// The working state of each Claude Code session. Plans, runs and the panel each keep their own keys
// in its `session.json`.
import { folderNames, statOf } from "../base/read.ts";
import { remove } from "../base/write.ts";
import type { Workspace } from "./workspace.ts";

const KEPT_DAYS = 90;

/** The folders of a session for the code that it edited, and for the repos that it watches. */
export const EDIT_LOG = "edits";
export const WATCH = "watch";

/** An id as a file name. */
export function safeName(id: string): string {
  return id.replace(/[^\w-]/g, "_").slice(0, 120);
}

export function sessionFolder(workspace: Pick<Workspace, "state">, id: string): string {
  return `${workspace.state}/sessions/${safeName(id)}`;
}

/** Its lock is taken before a plan's or a panel's, never after. */
export function sessionFile(workspace: Pick<Workspace, "state">, id: string): string {
  return `${sessionFolder(workspace, id)}/session.json`;
}

export function listSessions(workspace: Workspace): string[] {
  return folderNames(`${workspace.state}/sessions`);
}

/** Forgets sessions that have been idle for longer than the client keeps them resumable. */
export function pruneSessions(workspace: Workspace): void {
  const oldest = workspace.env.now().getTime() - KEPT_DAYS * 86_400_000;
  for (const folder of listSessions(workspace).map((id) => sessionFolder(workspace, id))) {
    if (Number(statOf(folder)?.mtime ?? oldest) < oldest) remove(folder);
  }
}
