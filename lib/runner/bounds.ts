// What ends or delays a whole run: Ctrl-C, the time, the money and the API's rate limits.
import type { Environment } from "../base/environment.ts";
import { unlessFailed } from "../base/errors.ts";
import { count } from "../base/text.ts";
import { sumCosts, type TotalCost } from "../ledger/cost.ts";
import type { Cost } from "../ledger/events.ts";

/** How long after `--hours` a commit, a check or a push may still take. */
const GRACE_MS = 60_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** The waits for a rate limit whose end is not known, in minutes. The last is repeated. */
const WAITS = [0.5, 1, 2, 5, 10, 15];

export type Stopped = "needs-human" | "blocked" | "budget" | "time" | "rate-limit";

/** Why some work cannot go on, in words for the person. */
export interface Hold {
  stopped: Stopped;
  text: string;
}

const INTERRUPTED: Hold = { stopped: "needs-human", text: "The run was interrupted." };

export interface Limits {
  jobs: number;
  /** In US dollars. */
  budget?: number;
  hours?: number;
  /** Whether to wait out a rate limit. */
  wait: boolean;
}

/** A part of the budget that one client may spend. */
export interface Share extends Disposable {
  usd?: number;
}

/** Waits, and returns early if `stop` is aborted. */
export function sleep(milliseconds: number, stop: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      stop.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, stop.aborted ? 0 : milliseconds);
    stop.addEventListener("abort", wake);
  });
}

export class Bounds {
  /** Aborted by Ctrl-C, and soon after `--hours` runs out. */
  readonly stop: AbortSignal;
  /** The time at which every agent is ended, in milliseconds since 1970. */
  readonly deadline: number;
  readonly outOfTime: Hold;
  /** The jobs that are under way, which `--jobs` limits. */
  readonly jobs = new Set<Promise<void>>();
  /** How many agents each plan could have at work at once. */
  readonly widths = new Map<string, number>();
  /** The cost of each agent, as of its last turn. */
  readonly spent: Cost[] = [];
  /** The shares of the clients that were ended before they said what they had spent. */
  unreported = 0;
  /** The rate limits that were met in a row, and the time before which no agent starts. */
  rateLimits = 0;
  resumeAt = 0;
  /** Why no more agents may start, on any plan. */
  halt?: Hold;
  /** The dollars set aside for each client that is running, by a promise of its end. */
  private readonly shares = new Map<Promise<void>, number>();

  constructor(
    private readonly limits: Limits,
    private readonly env: Environment,
    private readonly interruption: AbortSignal,
    private readonly wait: typeof sleep,
  ) {
    const { hours = Infinity } = limits;
    const allowed = hours * 3_600_000;
    const late = new AbortController();
    // `AbortSignal.timeout` would keep the process alive after a run that ends early.
    if (allowed + GRACE_MS <= LONGEST_TIMER_MS) {
      Deno.unrefTimer(setTimeout(() => late.abort(), allowed + GRACE_MS));
    }
    this.stop = AbortSignal.any([interruption, late.signal]);
    this.deadline = this.now + allowed;
    const text = `The ${count(hours, "hour")} that --hours allows ran out.`;
    this.outOfTime = { stopped: "time", text };
  }

  get now(): number {
    return this.env.now().getTime();
  }

  get cost(): TotalCost {
    return sumCosts(this.spent);
  }

  get isRateLimited(): boolean {
    return this.now < this.resumeAt;
  }

  /** The hold of a run whose `stop` is aborted, and otherwise none. */
  get stopHolds(): Hold[] {
    if (this.interruption.aborted) return [INTERRUPTED];
    return this.stop.aborted ? [this.outOfTime] : [];
  }

  private get unspent(): number {
    return (this.limits.budget ?? Infinity) - (this.cost.usd ?? 0) - this.unreported;
  }

  sleep(milliseconds: number): Promise<void> {
    return this.wait(milliseconds, this.stop);
  }

  /** Why no agent may start now, if there is a reason. */
  findHalt(): Hold | undefined {
    this.halt = this.stopHolds[0] ?? this.halt;
    if (this.unspent <= 0) {
      const usd = (this.cost.usd ?? 0).toFixed(2);
      const text = `It has spent $${usd} of the $${this.limits.budget} that --budget allows.` +
        (this.unreported ? " Agents that were ended may have spent the rest." : "");
      this.halt ??= { stopped: "budget", text };
    }
    if (this.now >= this.deadline) this.halt ??= this.outOfTime;
    return this.halt;
  }

  /** Gives the action's holds, or one for its failure. Once the run is stopped, that is the cause. */
  async holdOnFailure(stopped: Stopped, action: () => Promise<Hold[] | void>): Promise<Hold[]> {
    const holds: Hold[] = [];
    const hold = (text: string): number => holds.push(this.stopHolds[0] ?? { stopped, text });
    return await unlessFailed(action, hold) ?? holds;
  }

  /** Records a rate limit. Agents that were at work together meet the same one. */
  backOff(cause: string, until = 0): void {
    if (!this.limits.wait) {
      this.halt ??= { stopped: "rate-limit", text: `The API is limiting requests: ${cause}` };
    }
    if (this.isRateLimited) return;
    const wait = WAITS[Math.min(this.rateLimits++, WAITS.length - 1)] * 60_000;
    this.resumeAt = Math.max(this.now + wait, until);
  }

  /**
   * Sets aside a part of what no other client may spend, and leaves as much for each job that could
   * still start. It gives nothing once the run is ending.
   */
  async takeShare(): Promise<Share | undefined> {
    const { shares, widths, limits: { budget, jobs } } = this;
    while (!this.findHalt()) {
      if (budget === undefined) return { [Symbol.dispose](): void {} };
      const free = shares.values().reduce((left, usd) => left - usd, this.unspent);
      if (free <= 0) {
        await Promise.race(shares.keys());
        continue;
      }
      // The model is told its limit, and may hurry if that is low. So nothing is kept for jobs that cannot start.
      const possible = Math.min(jobs, widths.values().reduce((sum, width) => sum + width, 0));
      const usd = free / Math.max(1, possible - shares.size);
      const { promise, resolve } = Promise.withResolvers<void>();
      shares.set(promise, usd);
      return {
        usd,
        [Symbol.dispose](): void {
          shares.delete(promise);
          resolve();
        },
      };
    }
  }
}
