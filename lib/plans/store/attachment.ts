// Which plans a session is attached to.
import { readObject } from "../../base/json.ts";
import { sessionFile } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { hasMaster } from "../notes/files.ts";
import { withPresentIds } from "./moved.ts";

export interface Attachment {
  /** The latest comes last. */
  plans: string[];
  /** Those of them whose master plan the session was about to write. The write may have failed. */
  drafts: string[];
  /** Its latest run on each plan. A ledger without that run was deleted or rolled back. */
  witnessed: Record<string, string>;
}

export function readAttachment(workspace: Workspace, session: string): Attachment {
  const stored = readObject(sessionFile(workspace, session));
  return withPresentIds(workspace, { plans: [], drafts: [], witnessed: {}, ...stored });
}

export function attach(session: Attachment, plan: string): void {
  session.plans = [...session.plans.filter((id) => id !== plan), plan];
  session.drafts = session.drafts.filter((id) => id !== plan);
}

export function detach(session: Attachment, plan: string): void {
  session.plans = session.plans.filter((id) => id !== plan);
  session.drafts = session.drafts.filter((id) => id !== plan);
  delete session.witnessed[plan];
}

/**
 * The attached plans, the latest first. A draft that was never written is left out. Any other plan
 * that has vanished is damaged, and still holds the session.
 */
export function attachedPlans({ vault }: Workspace, { plans, drafts }: Attachment): string[] {
  return plans.filter((id) => !drafts.includes(id) || hasMaster(vault, id)).reverse();
}
