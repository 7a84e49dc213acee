// Which steps may be worked on at once. A step waits for those that it comes after, and holds its
// repos from its first executor until it is approved or skipped, unless it has worktrees of its own.
import type { Dispatch } from "../../ledger/events.ts";
import { isApart, noteHistory } from "../../ledger/history.ts";
import type { Plan, Step } from "./plan.ts";

/** An unfinished step that blocks another. `repo` is set if it does so by holding that repo. */
export interface Obstacle {
  step: Step;
  repo?: string;
}

/** Whether the plan gives its own order. If not, each step waits for the one before it. */
export function hasOrder({ steps }: Pick<Plan, "steps">): boolean {
  return steps.some(({ listed }) => listed.after !== undefined);
}

/** Returns the keys of the steps that a step waits for, directly or through others. */
function prerequisitesOf({ steps }: Pick<Plan, "steps">, key: string): Set<string> {
  const after = new Map(steps.map((step) => [step.key, step.after]));
  const found = new Set(after.get(key));
  for (const each of found) for (const other of after.get(each) ?? []) found.add(other);
  return found;
}

/** Whether two notes are different steps of the plan, of which neither waits for the other. */
export function areIndependent(plan: Pick<Plan, "steps">, a: string, b: string): boolean {
  const areSteps = [a, b].every((note) => plan.steps.some(({ key }) => key === note));
  return a !== b && areSteps && !prerequisitesOf(plan, a).has(b) &&
    !prerequisitesOf(plan, b).has(a);
}

/** The repos that a step shares with other steps. One with worktrees of its own shares none. */
export function sharedRepos({ history }: Plan, key: string, repos: string[] = []): string[] {
  return isApart(history, key) ? [] : repos;
}

/** Finds a running agent that prevents a dispatch on the note. */
export function runInTheWay(plan: Plan, runs: Dispatch[], note: string): Dispatch | undefined {
  const repos = sharedRepos(plan, note, plan.steps.find(({ key }) => key === note)?.repos);
  return runs.find((run) =>
    !areIndependent(plan, run.note, note) ||
    sharedRepos(plan, run.note, run.repos).some((repo) => repos.includes(repo))
  );
}

/** Maps the key of each waiting step to its obstacle. `left` holds the unfinished steps. */
export function obstaclesIn(plan: Plan, left: Step[]): Map<string, Obstacle> {
  const obstacles = new Map<string, Obstacle>();
  if (!hasOrder(plan)) {
    for (const { key } of left.slice(1)) obstacles.set(key, { step: left[0] });
    return obstacles;
  }
  const waits = new Map(left.map(({ key }) => [key, prerequisitesOf(plan, key)]));
  for (const [key, keys] of waits) {
    const step = left.find((other) => keys.has(other.key));
    if (step) obstacles.set(key, { step });
  }
  const holders = left.map((step) => ({
    step,
    since: noteHistory(plan.history, step.key).heldSince ?? -1,
    waiting: obstacles.has(step.key),
  })).filter(({ step, since }) => since >= 0 && !isApart(plan.history, step.key));
  for (const { key, repos } of plan.steps) {
    if (obstacles.has(key) || isApart(plan.history, key)) continue;
    const own = holders.find(({ step }) => step.key === key)?.since ?? -1;
    // A revision can make a step wait while it holds a repo. To avoid deadlock, the waiting step
    // then releases the repo to other holders and to their prerequisites.
    const isNeeded = own >= 0 || holders.some(({ step }) => waits.get(step.key)?.has(key));
    for (const { step, since, waiting } of holders) {
      const repo = step.repos.find((each) => repos.includes(each));
      if (repo && (waiting ? !isNeeded : since > own)) obstacles.set(key, { step, repo });
    }
  }
  return obstacles;
}
