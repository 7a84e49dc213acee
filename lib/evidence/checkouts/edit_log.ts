// The files that edit tools wrote in a session.
import { isString } from "../../base/json.ts";
import { changeJson, recordReader } from "../../base/json_state.ts";
import { EDIT_LOG, sessionFolder } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/**
 * Maps each file's real path to the commit that its repo was at before the first edit, or to "" if
 * there was none. The value becomes null when a plan that covers the repo is closed.
 */
type EditLog = Record<string, string | null>;

const readLog = recordReader((value) => value === null || isString(value));

function logPath(workspace: Workspace, session: string): string {
  return `${sessionFolder(workspace, session)}/${EDIT_LOG}/files.json`;
}

export function readEditLog(workspace: Workspace, session: string | undefined): EditLog {
  return session ? readLog(logPath(workspace, session)) : {};
}

export function changeEditLog(
  workspace: Workspace,
  session: string,
  change: (log: EditLog) => void,
): Promise<void> {
  return changeJson(logPath(workspace, session), readLog, change);
}
