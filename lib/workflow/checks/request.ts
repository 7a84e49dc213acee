// What a call of `vaultgate check` asks for. The guard and the command both read it from here.
import { Failure, Refusal } from "../../base/errors.ts";
import { isWithin } from "../../base/paths.ts";
import { reposOf } from "../../evidence/checkouts/checkouts.ts";
import { stepsUnderWay, type WantedCheck, wantedChecks } from "../../evidence/checks/wanted.ts";
import { checkCall } from "../../plans/state/advice.ts";
import { findStep, type Plan, planForStep, type Step } from "../../plans/state/plan.ts";
import type { PlanState } from "../../plans/state/state.ts";
import { loadState } from "../../plans/store/load.ts";
import { selectPlan } from "../../plans/store/select.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { openRuns, readSession } from "../session.ts";

/** Only the guard adds `--ticket`. */
export const CHECK_FLAGS = { step: "text", ticket: "text" } as const;

export interface CheckRequest {
  plan: Plan;
  /** Absent for the whole plan. */
  step?: Step;
  checks: WantedCheck[];
}

/**
 * Returns the step in progress. Among several, it prefers that of the caller's session, and then
 * that of the current folder.
 */
function callersStep(workspace: Workspace, state: PlanState): Step | undefined {
  const { env } = workspace;
  const clues = [
    ({ key }: Step) =>
      state.runs.some(({ note, session }) => note === key && session === env.session),
    (step: Step) =>
      reposOf(workspace, planForStep(state.plan, step.key)).some(({ name, path }) =>
        step.repos.includes(name) && isWithin(path, env.cwd)
      ),
  ];
  const steps = clues.reduce(
    (left, fits) => left.some(fits) ? left.filter(fits) : left,
    stepsUnderWay(state),
  );
  if (steps.length <= 1) return steps[0];
  const calls = steps.map(({ id }) => `\`${checkCall(state.plan, id)}\``);
  throw new Refusal(
    `Cannot tell which step to check: several are under way. Run ${calls.join(" or ")}.`,
  );
}

async function loadIntactState(workspace: Workspace, planName?: string): Promise<PlanState> {
  const state = await loadState(workspace, await selectPlan(workspace, planName));
  if (state.plan.damage) throw new Failure(state.plan.damage);
  return state;
}

function requestFor(workspace: Workspace, plan: Plan, step?: Step): CheckRequest {
  if (step?.problems.length) throw new Failure(step.problems[0]);
  return { plan: planForStep(plan, step?.key), step, checks: wantedChecks(workspace, plan, step) };
}

export async function requestedChecks(
  workspace: Workspace,
  planName?: string,
  stepName?: string,
): Promise<CheckRequest> {
  const state = await loadIntactState(workspace, planName);
  const step = stepName === undefined
    ? callersStep(workspace, state)
    : findStep(state.plan, stepName);
  return requestFor(workspace, state.plan, step);
}

/** Returns the checks of each step in progress, or those of the whole plan if no step is. */
export async function checksUnderWay(
  workspace: Workspace,
  planName?: string,
): Promise<CheckRequest[]> {
  const state = await loadIntactState(workspace, planName);
  const steps = stepsUnderWay(state);
  if (!steps.length) return [requestFor(workspace, state.plan)];
  return steps.map((step) => requestFor(workspace, state.plan, step));
}

/** Lists the worktrees that running executors have edited in, which the ledger lacks so far. */
export function worktreesInUse(workspace: Workspace, plan: string): string[] {
  const { session } = workspace.env;
  return (session ? openRuns(readSession(workspace, session)) : [])
    .flatMap((run) => run.role === "executor" && run.plan === plan ? run.worktrees : []);
}
