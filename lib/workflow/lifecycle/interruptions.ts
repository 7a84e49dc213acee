// Interrupts work on a plan with `plan:block` or `plan:wait`, and continues it with `plan:resume`.
import { Refusal } from "../../base/errors.ts";
import { maskSecrets } from "../../base/secrets.ts";
import { timestamp } from "../../base/text.ts";
import { quote } from "../../markdown/sections.ts";
import { currentStep, isOpen, type PlanState } from "../../plans/state/state.ts";
import { loadState } from "../../plans/store/load.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { recordBase } from "../authoring/record_base.ts";
import { changePlan } from "../recording/change_plan.ts";
import { endRunning } from "../runs/end_run.ts";
import { attachCaller, withSession } from "../session.ts";

/**
 * Attaches the caller, lifts a blocker or a pause, and takes the plan over from any other session's
 * agent.
 */
export async function resumePlan(workspace: Workspace, id: string): Promise<PlanState> {
  const state = await changePlan(workspace, id, (state) => {
    if (!isOpen(state)) throw new Refusal(`Cannot resume ${id}: it is ${state.phase}.`);
    const events = state.runs.filter(({ session }) => session !== workspace.env.session)
      .flatMap(({ run }) => endRunning(state, run, "the plan was resumed elsewhere"));
    const halted = state.paused ||
      [state, ...state.left].some(({ blocker }) => blocker !== undefined);
    return { events: halted ? [...events, { kind: "resumed" }] : events };
  });
  await attachCaller(workspace, id);
  await recordBase(workspace, id);
  return state;
}

export function blockPlan(workspace: Workspace, id: string, reason: string): Promise<PlanState> {
  if (!reason.trim()) {
    throw new Refusal(`Cannot block ${id} without a reason. Give it as an argument.`);
  }
  return changePlan(workspace, id, (state) => {
    if (!isOpen(state)) throw new Refusal(`Cannot block ${id}: it is ${state.phase}.`);
    const step = state.master.approved ? currentStep(state)?.step : undefined;
    const note = step?.exists && !step.problems.length ? step : state.plan.master;
    const body = `Recorded ${timestamp(workspace.env.now())}.\n\n${quote(reason)}`;
    return {
      sections: [{ note, heading: "Blocker", body }],
      events: [{ kind: "blocker", reason }],
    };
  });
}

/** Lets this turn end with steps left. It lasts one turn, so it is stored in the session. */
export async function waitOnPlan(
  workspace: Workspace,
  id: string,
  reason: string,
): Promise<PlanState> {
  if (!reason.trim()) {
    throw new Refusal(`Cannot wait on ${id} without a reason. Give it as an argument.`);
  }
  const state = await loadState(workspace, id);
  if (!isOpen(state)) {
    throw new Refusal(`Cannot wait on ${id}: it is ${state.phase}. Just end the turn.`);
  }
  const { env } = workspace;
  if (env.session) {
    await withSession(workspace, env.session, ({ session }) => {
      session.waits = { ...session.waits, [id]: maskSecrets(env, reason) };
    });
  }
  return state;
}
