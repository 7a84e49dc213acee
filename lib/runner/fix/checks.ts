// Decides whether a pull request's checks must be waited for before a pass.
import type { Plan } from "../../plans/state/plan.ts";
import { rerunFailedJobs } from "../../shipping/feedback/api.ts";
import type { Survey } from "../../shipping/feedback/survey.ts";
import { changePlan } from "../../workflow/recording/change_plan.ts";
import type { Runner } from "../context.ts";
import { Patience } from "./patience.ts";

/** How long findings wait for the checks that are still running, so that one pass takes them all. */
const BATCH_MINUTES = 20;
/** How long after a push a check may still appear. */
const START_MINUTES = 2;

/** Starts each failed run again, once, and gives whether any was started. */
export async function rerunOnce(
  { workspace }: Runner,
  patience: Patience,
  { id, history }: Plan,
  surveys: Survey[],
): Promise<boolean> {
  const runs: string[] = [];
  for (const { pull: { forge }, failedRuns, refusedProofs } of surveys) {
    // A statement is worth checking again only once it has been written again.
    const failed = [...failedRuns, ...patience.hasPushed ? refusedProofs : []];
    for (const run of failed.filter((each) => !history.reruns.has(each))) {
      if (await patience.call(forge, () => rerunFailedJobs(forge, run))) runs.push(run);
    }
  }
  if (!runs.length) return false;
  await changePlan(workspace, id, () => ({ events: [{ kind: "rerun", runs }] }));
  patience.restart({ isRerunning: true });
  return true;
}

/** `isDue` says whether there is work for a pass already. */
export async function mustWaitForChecks(
  runner: Runner,
  patience: Patience,
  plan: Plan,
  surveys: Survey[],
  isDue: boolean,
): Promise<boolean> {
  const { watch = false } = runner.options;
  // A branch that has more to push gets new checks anyway.
  if (surveys.some(({ isAhead }) => isAhead)) return false;
  if (surveys.some(({ isPending }) => isPending)) {
    if (watch && !isDue) return true;
    // GitHub runs a job again only once its whole run has ended.
    const mayRerun = patience.isRerunning || surveys.some(({ failedRuns }) => failedRuns.length);
    return (watch || mayRerun) && patience.minutes < BATCH_MINUTES;
  }
  if (await rerunOnce(runner, patience, plan, surveys)) return true;
  const mayGainChecks = patience.hasPushed || surveys.some(({ hasChecks }) => !hasChecks);
  return watch && !isDue && mayGainChecks && patience.minutes < START_MINUTES;
}
