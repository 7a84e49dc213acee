// Which plans a session is attached to.
import { Failure, unlessFailed } from "../../base/errors.ts";
import { isString, listOf, objectWith, optional, readObject, recordOf } from "../../base/json.ts";
import { readText, statOf } from "../../base/read.ts";
import { sessionFile } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { hasMaster, LEDGER_FILE, listPlans, planExists, planFolder } from "../notes/files.ts";
import { backupFolder, copiedLedger } from "./copy.ts";

export interface Attachment {
  /** The ids of the plans, with the most recently attached one last. */
  plans: string[];
  /** The plans whose master plan the session was about to write. The write may have failed. */
  drafts: string[];
  /** The session's latest run on each plan. A ledger without it was deleted or rolled back. */
  witnessed: Record<string, string>;
}

/** The fields of a session file that hold the ids of plans. */
interface PlanIds extends Attachment {
  worked?: string[];
  runs?: { plan: string }[];
}

const hasPlanIds = objectWith<PlanIds>({
  plans: listOf(isString),
  drafts: listOf(isString),
  witnessed: recordOf(isString),
  worked: optional(listOf(isString)),
  runs: optional(listOf(objectWith({ plan: isString }))),
});

export function damagedSession(path: string): Failure {
  return new Failure(`Cannot read "${path}": a field has the wrong type. Delete the file.`);
}

/**
 * Follows a plan whose folder was renamed, by finding the one ledger that holds its last receipt.
 * If the working state has no copy of the ledger, the run `witnessed` is searched for instead.
 */
function presentId(workspace: Workspace, id: string, witnessed?: string): string {
  const { vault } = workspace;
  const search = (): string[] => {
    if (planExists(vault, id)) return [];
    const receipt = copiedLedger(workspace, id).match(/"sum":"\w+"/g)?.at(-1) ??
      (witnessed && `"run":${JSON.stringify(witnessed)}`);
    if (!receipt) return [];
    const found = listPlans(workspace).filter((each) =>
      unlessFailed(() => readText(`${vault}/${planFolder(each)}/${LEDGER_FILE}`, Infinity))
        ?.includes(receipt)
    );
    // Two plans that were made in one second can start with the same receipt.
    return found.length > 1
      ? found.filter((each) => !statOf(backupFolder(workspace, each)))
      : found;
  };
  const found = unlessFailed(search) ?? [];
  return found.length === 1 ? found[0] : id;
}

/** Reads a session's file. A plan whose folder was renamed is given its present id. */
export function readAttachment(workspace: Workspace, session: string): Attachment {
  const path = sessionFile(workspace, session);
  const stored: unknown = { plans: [], drafts: [], witnessed: {}, ...readObject(path) };
  if (!hasPlanIds(stored)) throw damagedSession(path);
  const { plans, drafts, witnessed, worked, runs } = stored;
  const ids = new Map(plans.map((id) => [id, presentId(workspace, id, witnessed[id])]));
  const now = (id: string): string => ids.get(id) ?? id;
  if (plans.every((id) => now(id) === id)) return stored;
  return {
    ...stored,
    plans: [...new Set(plans.map(now))],
    drafts: drafts.map(now),
    witnessed: Object.fromEntries(Object.entries(witnessed).map(([id, run]) => [now(id), run])),
    ...worked && { worked: worked.map(now) },
    ...runs && { runs: runs.map((run) => ({ ...run, plan: now(run.plan) })) },
  };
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
 * Lists the attached plans, latest first, without drafts that were never written. Any other plan
 * that has vanished is listed, so that the gates report it as damaged.
 */
export function attachedPlans({ vault }: Workspace, { plans, drafts }: Attachment): string[] {
  return plans.filter((id) => !drafts.includes(id) || hasMaster(vault, id)).reverse();
}
