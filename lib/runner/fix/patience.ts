// Waits for GitHub, with no agent running: for its checks, its rate limits and its outages.
import { explain, isExpected } from "../../base/errors.ts";
import { findLimitReset } from "../../shipping/feedback/api.ts";
import type { Forge } from "../../shipping/forge.ts";
import { NoGh, RateLimited } from "../../shipping/github.ts";
import { deadlineOf, haltOf, type Runner } from "../context.ts";

const FIRST_WAIT_MS = 10_000;
const LONGEST_WAIT_MS = 300_000;
/** GitHub asks for at least a minute after a limit whose end it does not give. */
const LIMIT_WAIT_MS = 60_000;
/** How many times in a row a call may fail during a watch, or meet a rate limit. */
const MOST_FAILURES = 6;

export class Patience {
  /** Whether a failed run was started again since the last push. */
  isRerunning = false;
  private waits = 0;
  private since: number;

  /** `hasPushed` says whether this run has shipped the plan. */
  constructor(private readonly runner: Runner, public hasPushed: boolean) {
    this.since = this.now;
  }

  private get now(): number {
    return this.runner.workspace.env.now().getTime();
  }

  /** The minutes since the last push, or since the start. */
  get minutes(): number {
    return (this.now - this.since) / 60_000;
  }

  restart({ isRerunning } = { isRerunning: false }): void {
    this.isRerunning = isRerunning;
    this.waits = 0;
    this.since = this.now;
  }

  private async sleep(reason: string, milliseconds: number): Promise<void> {
    const { progress, label, sleep, stop } = this.runner;
    using _line = progress.begin(`${label}waiting for ${reason}`);
    await sleep(Math.min(milliseconds, deadlineOf(this.runner) - this.now), stop);
  }

  /** Each wait is half as long again as the one before. */
  waitForChecks(): Promise<void> {
    return this.sleep("the checks", Math.min(FIRST_WAIT_MS * 1.5 ** this.waits++, LONGEST_WAIT_MS));
  }

  /** Makes calls to GitHub that are safe to repeat. A rate limit is waited out, and in a watch any failure is. */
  async call<T>(forge: Forge | undefined, action: () => Promise<T>): Promise<T> {
    const { wait, watch } = this.runner.options;
    for (let failures = 0;; failures++) {
      try {
        return await action();
      } catch (error) {
        const isLimited = error instanceof RateLimited;
        const mayWait = isLimited ? wait : watch && isExpected(error) && !(error instanceof NoGh);
        if (!mayWait || failures === MOST_FAILURES || haltOf(this.runner)) throw error;
        const reset = isLimited && forge ? await findLimitReset(forge) : 0;
        const least = (isLimited ? LIMIT_WAIT_MS : FIRST_WAIT_MS) * 2 ** failures;
        const reason = isLimited ? "GitHub's rate limit" : `GitHub. ${explain(error)}`;
        await this.sleep(reason, Math.max(least, reset - this.now));
      }
    }
  }
}
