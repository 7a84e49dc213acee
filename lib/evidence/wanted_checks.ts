// Which checks a step, or a whole plan, must pass.
import { dispatchesOn, type Plan, type Step } from "../plans/plan.ts";
import { type PlanState, stateOf } from "../plans/state.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { planRepos } from "./baseline.ts";

export interface WantedCheck {
  command: string;
  repos: string[];
  /** Whether a step's note gives it. Otherwise it is a repo's default. */
  own: boolean;
}

function defaultsOf({ config: { checks } }: Workspace, repos: string[]): WantedCheck[] {
  return repos.filter((repo) => Object.hasOwn(checks, repo))
    .map((repo) => ({ command: checks[repo].trim(), repos: [repo], own: false }));
}

/** Without a step: each of the plan's repos with its default, else with its steps' own checks. */
export function wantedChecks(workspace: Workspace, plan: Plan, step?: Step): WantedCheck[] {
  if (step?.check) return [{ command: step.check, repos: step.repos, own: true }];
  if (step) return step.noCheck ? [] : defaultsOf(workspace, step.repos);
  const defaults = defaultsOf(workspace, planRepos(plan));
  const own = new Map<string, string[]>();
  for (const { step: { check, repos }, phase } of stateOf(plan).steps) {
    const bare = repos.filter((repo) => !defaults.some((each) => each.repos.includes(repo)));
    if (!check || !bare.length || phase === "skipped") continue;
    own.set(check, [...new Set([...own.get(check) ?? [], ...bare])]);
  }
  return [...defaults, ...[...own].map(([command, repos]) => ({ command, repos, own: true }))];
}

/** The step that an agent is running on, else the next one if work on it has begun. */
export function stepUnderWay({ plan, running, left }: PlanState): Step | undefined {
  if (running) return plan.steps.find(({ key }) => key === running.note);
  const next = left.at(0)?.step;
  return next && dispatchesOn(plan, next.key).length ? next : undefined;
}
