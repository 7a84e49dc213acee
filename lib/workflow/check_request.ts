// What a call of `vaultgate check` asks for. The guard and the command both read it from here.
import { Failure } from "../base/errors.ts";
import { stepUnderWay, type WantedCheck, wantedChecks } from "../evidence/wanted_checks.ts";
import { findStep, type Plan, type Step } from "../plans/plan.ts";
import { selectPlan } from "../plans/select.ts";
import { loadState } from "../plans/store.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { openRuns, readSession } from "./session.ts";

/** Only the guard adds `--ticket`. */
export const CHECK_FLAGS = { step: "text", ticket: "text" } as const;

export interface CheckRequest {
  plan: Plan;
  /** Absent for the whole plan. */
  step?: Step;
  checks: WantedCheck[];
}

export async function requestedChecks(
  workspace: Workspace,
  planName?: string,
  stepName?: string,
): Promise<CheckRequest> {
  const state = await loadState(workspace, await selectPlan(workspace, planName));
  const { plan } = state;
  if (plan.damage) throw new Failure(plan.damage);
  const step = stepName === undefined ? stepUnderWay(state) : findStep(plan, stepName);
  if (step?.problems.length) throw new Failure(step.problems[0]);
  return { plan, step, checks: wantedChecks(workspace, plan, step) };
}

/** The worktrees that the session's executor has edited in. The ledger has them only once it reports. */
export function worktreesInUse(workspace: Workspace, plan: string): string[] {
  const { session } = workspace.env;
  return (session ? openRuns(readSession(workspace, session)) : [])
    .flatMap((run) => run.role === "executor" && run.plan === plan ? run.worktrees : []);
}
