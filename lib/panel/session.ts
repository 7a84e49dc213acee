// The panel's keys in a session's file: its plan-mode plan and its critics.
import { readObject } from "../base/json.ts";
import { changeJson } from "../base/json_state.ts";
import { sessionFile } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** One dispatch of a critic on a plan-mode plan. */
export interface Critic {
  /** The id of the tool call that dispatched it, and when that was. */
  id: string;
  at: number;
  slug: string;
  /** The hash of the plan that it was given. */
  hash: string;
  round: number;
  angle: string;
  agent?: string;
  /** Its reviews that were sent back. */
  earlier?: string[];
  ended?: boolean;
}

export interface PanelSession {
  /** The plan-mode plan that it has brought to the panel, until that is accepted. */
  planFile?: string;
  critics: Critic[];
}

export function readPanelSession(workspace: Workspace, id: string): PanelSession {
  return { critics: [], ...readObject(sessionFile(workspace, id)) };
}

export function changePanelSession<T>(
  workspace: Workspace,
  id: string,
  change: (session: PanelSession) => T | Promise<T>,
): Promise<T> {
  return changeJson(sessionFile(workspace, id), () => readPanelSession(workspace, id), change);
}
