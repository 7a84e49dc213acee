// Chooses the plan that a command applies to.
import { Failure, Refusal } from "../../base/errors.ts";
import { absolute, below, realTarget } from "../../base/paths.ts";
import { fold, inOrder, someOf } from "../../base/text.ts";
import { listSessions } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { listPlans, planAt } from "../notes/files.ts";
import { isOpen, type PlanState } from "../state/state.ts";
import { shownState } from "../state/unverified.ts";
import { readAttachment } from "./attachment.ts";
import { attachedStates, loadPlan } from "./load.ts";
import { ownOpenPlans } from "./open_plans.ts";
import { isOwnPlan } from "./ownership.ts";

/** The state of each plan, as a reader is shown it. */
export async function shownStates(workspace: Workspace, ids: string[]): Promise<PlanState[]> {
  const states: PlanState[] = [];
  for (const id of ids) states.push(shownState(await loadPlan(workspace, id)));
  return states;
}

/** The plan that has this whole id or path. */
function exactPlan(workspace: Workspace, ids: string[], wanted: string): string | undefined {
  const { vault, env } = workspace;
  const paths = [env.cwd, vault, workspace.root ?? vault]
    .map((base) => planAt(below(vault, realTarget(absolute(base, wanted, env.home))))?.id);
  for (const id of [wanted.replace(/\/$/, ""), ...paths]) {
    const found = id && (ids.includes(id) ? id : ids.find((each) => fold(each) === fold(id)));
    if (found) return found;
  }
}

/** Whether a word that could be free text is a plan's id or path. */
function isPlanName(workspace: Workspace, word: string): boolean {
  return /^\S{1,200}\/\S{0,200}$/.test(word) &&
    exactPlan(workspace, listPlans(workspace), word) !== undefined;
}

function findPlan(workspace: Workspace, wanted: string): string {
  const { vault } = workspace;
  const ids = listPlans(workspace);
  const found = exactPlan(workspace, ids, wanted);
  if (found) return found;
  const partial = ids.filter((id) => id.split("/").some((part) => fold(part) === fold(wanted)));
  if (partial.length === 1) return partial[0];
  // Sessions stay attached to a deleted plan, so the person must still be able to name it.
  if (listSessions(workspace).some((id) => readAttachment(workspace, id).plans.includes(wanted))) {
    return wanted;
  }
  const known = ids.length
    ? `The plans are: ${someOf(partial.length ? partial : ids, 10)}.`
    : "It has none.";
  throw new Failure(`Cannot find the plan "${wanted}" in "${vault}". ${known}`);
}

/** The ids of the person's open plans, sorted. A teammate's plan is never among them. */
export async function listOwnOpenPlans(workspace: Workspace): Promise<string[]> {
  const states = await ownOpenPlans(workspace, Infinity);
  return states.map(({ plan }) => plan.id).sort(inOrder);
}

/**
 * Finds a plan by id or path. The default is the session's latest, or else the person's only open
 * one. A teammate's plan must be named.
 */
export async function selectPlan(workspace: Workspace, wanted?: string): Promise<string> {
  if (wanted !== undefined) return findPlan(workspace, wanted);
  const { session, cwd } = workspace.env;
  const attached = session
    ? await attachedStates(workspace, readAttachment(workspace, session))
    : [];
  const inUse = (attached.find(isOpen) ?? attached[0])?.plan.id ??
    planAt(below(workspace.vault, cwd))?.id;
  if (inUse) return inUse;
  const ids = listPlans(workspace);
  if (!ids.length) {
    throw new Refusal(
      `There is no plan in "${workspace.vault}". Start one with "vaultgate plan:new".`,
    );
  }
  const own: PlanState[] = [];
  for (const state of await shownStates(workspace, ids)) {
    if (await isOwnPlan(workspace, state.plan.history)) own.push(state);
  }
  const candidates = (own.some(isOpen) ? own.filter(isOpen) : own).map(({ plan }) => plan.id);
  if (candidates.length === 1) return candidates[0];
  throw new Refusal(
    candidates.length
      ? `Cannot tell which plan is meant. Name one of: ${someOf(candidates, 10)}.`
      : `You have no plan here. A teammate's plan must be named: ${someOf(ids, 10)}.`,
  );
}

/** Reads the arguments `[PLAN] "REASON"`. `given` is the reason if a flag gave it. */
export async function planAndReason(
  workspace: Workspace,
  args: string[],
  given?: string,
): Promise<{ id: string; reason: string }> {
  const onlyPlan = given !== undefined || (args.length === 1 && isPlanName(workspace, args[0]));
  const reason = given ?? (onlyPlan ? "" : args.at(-1) ?? "");
  const id = await selectPlan(workspace, onlyPlan || args.length > 1 ? args[0] : undefined);
  return { id, reason };
}
