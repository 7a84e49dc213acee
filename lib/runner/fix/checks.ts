// Decides whether a pull request's checks must be waited for before a pass.
import { isFolder } from "../../base/read.ts";
import type { Plan } from "../../plans/state/plan.ts";
import { rerunFailedJobs } from "../../shipping/feedback/api.ts";
import type { Survey } from "../../shipping/feedback/survey.ts";
import { changePlan } from "../../workflow/recording/change_plan.ts";
import type { Runner } from "../context.ts";
import { Patience } from "./patience.ts";

/** How long findings wait for the checks that are still running, so that one pass takes them all. */
const BATCH_MINUTES = 20;
/** How long a repo with workflows gets to start its first check. */
const START_MINUTES = 2;

function expectsChecks({ hasChecks, pull }: Survey): boolean {
  return !hasChecks && isFolder(`${pull.workTree.root}/.github/workflows`);
}

/** Starts each failed run again, once, and gives whether any was started. */
export async function rerunOnce(
  { workspace }: Runner,
  patience: Patience,
  { id, history }: Plan,
  surveys: Survey[],
): Promise<boolean> {
  const runs: string[] = [];
  for (const { pull: { forge }, failedRuns } of surveys) {
    for (const run of failedRuns.filter((each) => !history.reruns.has(each))) {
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
  return watch && !isDue && patience.minutes < START_MINUTES && surveys.some(expectsChecks);
}
