// Which checks a step, or a whole plan, must pass.
import { noteHistory } from "../../ledger/history.ts";
import { type Plan, planRepos, type Step } from "../../plans/state/plan.ts";
import { freeSteps, type PlanState, stateOf } from "../../plans/state/state.ts";
import type { Workspace } from "../../workspace/workspace.ts";

export interface WantedCheck {
  command: string;
  repos: string[];
  /** Whether a step's note gives it. Otherwise it is a repo's default. */
  own: boolean;
  /** Whether a later step has another check in its repos, and so may have retired this one. */
  superseded?: boolean;
}

function defaultsOf({ config: { checks } }: Workspace, repos: string[]): WantedCheck[] {
  return repos.filter((repo) => Object.hasOwn(checks, repo))
    .map((repo) => ({ command: checks[repo].trim(), repos: [repo], own: false }));
}

/** For each of the repos, its default, or else its steps' own checks. */
function planChecks(workspace: Workspace, plan: Plan, repos: string[]): WantedCheck[] {
  const defaults = defaultsOf(workspace, repos);
  const withoutDefault = repos.filter((repo) => !Object.hasOwn(workspace.config.checks, repo));
  const steps = stateOf(plan).steps.filter(({ step, phase }) => step.check && phase !== "skipped")
    .map(({ step }) => step);
  const isLast = (command: string, repo: string): boolean =>
    steps.findLast((step) => step.repos.includes(repo))?.check === command;
  const own = [...Map.groupBy(steps, ({ check }) => check!)].flatMap(([command, users]) => {
    const where = withoutDefault.filter((repo) => users.some((step) => step.repos.includes(repo)));
    const superseded = !where.some((repo) => isLast(command, repo));
    return where.length ? [{ command, repos: where, own: true, superseded }] : [];
  });
  return [...defaults, ...own];
}

/**
 * Whether a review of the step may cover other steps' work. It may if a final review added the
 * step, or if another note was approved after the step's first approval.
 */
function coversOtherSteps({ history }: Plan, { key }: Step): boolean {
  const notes = history.approvals.map(({ note }) => note);
  return history.addedSteps.some(({ name }) => name === key) ||
    (notes.includes(key) && notes.slice(notes.indexOf(key)).some((note) => note !== key));
}

/** The checks that a step must pass or, without a step, those of the whole plan. */
export function wantedChecks(workspace: Workspace, plan: Plan, step?: Step): WantedCheck[] {
  if (!step) return planChecks(workspace, plan, planRepos(plan));
  const { check, noCheck, repos } = step;
  const own = check ? [{ command: check, repos, own: true }] : [];
  if (!coversOtherSteps(plan, step)) {
    const isReplaced = check ? !plan.history.source?.checks?.includes(check) : noCheck;
    const defaults = isReplaced ? [] : defaultsOf(workspace, repos);
    return [...own, ...defaults.filter(({ command }) => command !== check)];
  }
  const others = planChecks(workspace, plan, repos);
  return [...own, ...others.filter(({ command, superseded }) => command !== check && !superseded)];
}

/** The steps that have a running agent, or that were started and are not waiting for another. */
export function stepsUnderWay(state: PlanState): Step[] {
  const begun = freeSteps(state).map(({ step }) => step).filter(({ key }) =>
    state.quick || noteHistory(state.plan.history, key).dispatches.length
  );
  return state.plan.steps.filter((step) =>
    begun.includes(step) || state.runs.some(({ note }) => note === step.key)
  );
}
