// Finds a plan again after its folder, or its feature's, was renamed.
import { unlessFailed } from "../../base/errors.ts";
import { readText, statOf } from "../../base/read.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { backupFolder, copiedLedger } from "./copy.ts";
import { LEDGER_FILE, listPlans, planExists, planFolder } from "../notes/files.ts";

/**
 * The id that a plan has now: `id` itself, unless its folder is gone and exactly one other holds its
 * last receipt. `witnessed` is a run on it, for a plan of which the working state has no copy.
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

/** The fields of a session that hold the ids of plans. */
interface PlanIds {
  plans: string[];
  drafts: string[];
  witnessed: Record<string, string>;
  worked?: string[];
  runs?: { plan: string }[];
}

/** A stored session with the present id of each plan that it is attached to. */
export function withPresentIds<Stored extends PlanIds>(
  workspace: Workspace,
  stored: Stored,
): Stored {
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
