// The working state of each Claude Code session. Plans, runs and the panel each keep their own keys
// in its `session.json`.
import { folderNames } from "../base/read.ts";
import type { Workspace } from "./workspace.ts";

type HasState = Pick<Workspace, "state">;

/** A session's subfolders for the files that it edited, and the repos that it watches. */
export const EDIT_LOG = "edits";
export const WATCH = "watch";
/** The folder for the notes that it was offered. */
export const OFFERED = "offered";

/** An id as a file name. */
export function safeName(id: string): string {
  return id.replace(/[^\w-]/g, "_").slice(0, 120);
}

export function sessionFolder(workspace: HasState, id: string): string {
  return `${workspace.state}/sessions/${safeName(id)}`;
}

/** To avoid deadlock, lock this file before a plan or a panel, never after. */
export function sessionFile(workspace: HasState, id: string): string {
  return `${sessionFolder(workspace, id)}/session.json`;
}

export function listSessions(workspace: Workspace): string[] {
  return folderNames(`${workspace.state}/sessions`);
}

/** The file with the type of an agent that `plan:run` started, and whether its hooks loaded. */
export function agentFile(workspace: HasState, runner: string, agent: string): string {
  return `${runnerFolder(workspace, runner)}/${safeName(agent)}.json`;
}

/** A runner's session has this at the start of its id. */
export const RUNNER_PREFIX = "run-";

/** A runner holds this folder's lock until it stops. */
export function runnerFolder(workspace: HasState, runner: string): string {
  return `${sessionFolder(workspace, runner)}/agents`;
}

/** The file in which the guard saves the state before a shell line that runs a check. */
export function lineFile(workspace: HasState, session: string, call: string): string {
  return `${sessionFolder(workspace, session)}/lines/${safeName(call)}.json`;
}

/** The runner that is at work on a plan holds this folder's lock. */
export function runnerLock({ state }: HasState, plan: string): string {
  return `${state}/runners/${plan}`;
}

/** The session of the `plan:run` that this process belongs to, if it belongs to one. */
export function runnerOf({ env }: Workspace): string | undefined {
  return env.session?.startsWith(RUNNER_PREFIX) ? env.session : undefined;
}

/** The file in which the guard saves the state before a shell line that could discard work. */
export function discardFile(workspace: HasState, session: string, call: string): string {
  return `${sessionFolder(workspace, session)}/discards/${safeName(call)}.json`;
}

/** The file that lists what the person had uncommitted when the session or its turn began. */
export function earlierFile(workspace: HasState, session: string): string {
  return `${sessionFolder(workspace, session)}/earlier/files.json`;
}
