// Waits for GitHub, with no agent running: for its checks, its rate limits and its outages.
import { explain, isExpected } from "../../base/errors.ts";
import type { Plan } from "../../plans/state/plan.ts";
import { findLimitReset, rerunFailedJobs } from "../../shipping/feedback/api.ts";
import type { Survey } from "../../shipping/feedback/survey.ts";
import type { Forge } from "../../shipping/forge.ts";
import { NoGh, RateLimited } from "../../shipping/github.ts";
import { changePlan } from "../../workflow/recording/change_plan.ts";
import type { Runner } from "../context.ts";

/** How long findings wait for the checks that are still running, so that one pass takes them all. */
const BATCH_MINUTES = 20;
/** How long after a push a check may still appear. */
const START_MINUTES = 2;
const FIRST_WAIT_MS = 10_000;
const LONGEST_WAIT_MS = 300_000;
/** GitHub asks for at least a minute after a limit whose end it does not give. */
const LIMIT_WAIT_MS = 60_000;
/** How many times in a row a call may fail during a watch, or meet a rate limit. */
const MOST_FAILURES = 6;

export class Patience {
  /** Whether this run has shipped the plan. */
  hasPushed: boolean;
  /** Whether a failed run was started again since the last push. */
  private isRerunning = false;
  /** The time of the last push or rerun, and the waits since then. */
  private since: number;
  private waits = 0;

  constructor(private readonly runner: Runner) {
    this.hasPushed = runner.shipped !== undefined;
    this.since = runner.bounds.now;
  }

  restart(after: "push" | "rerun"): void {
    this.hasPushed ||= after === "push";
    this.isRerunning = after === "rerun";
    this.since = this.runner.bounds.now;
    this.waits = 0;
  }

  private async sleep(reason: string, milliseconds: number): Promise<void> {
    const { progress, label, bounds } = this.runner;
    using _line = progress.begin(`${label}waiting for ${reason}`);
    await bounds.sleep(Math.min(milliseconds, bounds.deadline - bounds.now));
  }

  /** Starts each failed run again, once, and gives whether any was started. */
  async rerunOnce({ id, history }: Plan, surveys: Survey[]): Promise<boolean> {
    const runs: string[] = [];
    for (const { pull: { forge }, failedRuns, refusedProofs } of surveys) {
      // A statement is worth checking again only once it has been written again.
      const failed = [...failedRuns, ...this.hasPushed ? refusedProofs : []];
      for (const run of failed.filter((each) => !history.reruns.has(each))) {
        if (await this.call(forge, () => rerunFailedJobs(forge, run))) runs.push(run);
      }
    }
    if (!runs.length) return false;
    await changePlan(this.runner.workspace, id, () => ({ events: [{ kind: "rerun", runs }] }));
    this.restart("rerun");
    return true;
  }

  /** `isDue` says whether there is work for a pass already. */
  async mustWaitForChecks(plan: Plan, surveys: Survey[], isDue: boolean): Promise<boolean> {
    const { options: { watch = false }, bounds } = this.runner;
    const minutes = (bounds.now - this.since) / 60_000;
    // A branch that has more to push gets new checks anyway.
    if (surveys.some(({ isAhead }) => isAhead)) return false;
    if (surveys.some(({ isPending }) => isPending)) {
      if (watch && !isDue) return true;
      // GitHub runs a job again only once its whole run has ended.
      const mayRerun = this.isRerunning || surveys.some(({ failedRuns }) => failedRuns.length);
      return (watch || mayRerun) && minutes < BATCH_MINUTES;
    }
    if (await this.rerunOnce(plan, surveys)) return true;
    const mayGainChecks = this.hasPushed || surveys.some(({ hasChecks }) => !hasChecks);
    return watch && !isDue && mayGainChecks && minutes < START_MINUTES;
  }

  /** Each wait is half as long again as the one before. */
  waitForChecks(): Promise<void> {
    return this.sleep("the checks", Math.min(FIRST_WAIT_MS * 1.5 ** this.waits++, LONGEST_WAIT_MS));
  }

  /** Makes calls to GitHub that are safe to repeat. A rate limit is waited out, and in a watch any failure is. */
  async call<T>(forge: Forge | undefined, action: () => Promise<T>): Promise<T> {
    const { options: { wait, watch }, bounds } = this.runner;
    for (let failures = 0;; failures++) {
      try {
        return await action();
      } catch (error) {
        const isLimited = error instanceof RateLimited;
        const mayWait = isLimited ? wait : watch && isExpected(error) && !(error instanceof NoGh);
        if (!mayWait || failures === MOST_FAILURES || bounds.findHalt()) throw error;
        const reset = isLimited && forge ? await findLimitReset(forge) : 0;
        const least = (isLimited ? LIMIT_WAIT_MS : FIRST_WAIT_MS) * 2 ** failures;
        const reason = isLimited ? "GitHub's rate limit" : `GitHub. ${explain(error)}`;
        await this.sleep(reason, Math.max(least, reset - bounds.now));
      }
    }
  }
}
