// What the parts of one `plan:run` share.
import { count } from "../base/text.ts";
import { sumCosts } from "../ledger/cost.ts";
import type { Cost } from "../ledger/events.ts";
import type { OpenFinding } from "../shipping/feedback/comments.ts";
import type { Issue } from "../shipping/github.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { CheckoutFlags } from "../worktrees/choose.ts";
import type { DeniedCall } from "./denials.ts";
import type { Progress } from "./progress.ts";

export type Stopped = "needs-human" | "blocked" | "budget" | "time" | "rate-limit";

/** Why some work cannot go on, in words for the person. */
export interface Hold {
  stopped: Stopped;
  text: string;
}

export interface RunOptions extends CheckoutFlags {
  /** Whether to run every open plan of the person's. */
  all?: boolean;
  jobs: number;
  /** In US dollars. */
  budget?: number;
  hours?: number;
  /** Whether to wait out a rate limit. */
  wait: boolean;
  ship: boolean;
  /** Whether the pull requests are opened as drafts. */
  draft?: boolean;
  /** Whether the plans are shipped already, and their pull requests are to be mended. */
  fix?: boolean;
  /** One more finding for the pass. */
  remark?: OpenFinding;
  /** Whether to follow the pull requests until they are green. */
  watch?: boolean;
  dryRun: boolean;
  /** Whether to stop once the plan review has approved. */
  planOnly?: boolean;
  /** What a new plan is to be made from. At most one is given. */
  request?: string;
  /** An issue's number or address, or the issue itself. */
  issue?: string | Issue;
  from?: string;
  /** Called after each approval, once its work is committed. */
  save?(workspace: Workspace, id: string): Promise<void>;
}

/** What all the plans of one `plan:run` share. */
export interface Shared {
  began: number;
  /** The environment that each client gets. */
  variables: Record<string, string>;
  /** The cost of each agent, as of its last turn. */
  spent: Cost[];
  /** The dollars set aside for each client that is running, by a promise of its end. */
  shares: Map<Promise<void>, number>;
  /** How many agents each plan could have at work at once. */
  widths: Map<string, number>;
  /** The shares of the clients that were ended before they said what they had spent. */
  unreported: number;
  denied: DeniedCall[];
  /** How many of each plan's steps are done, for the last line on a terminal. */
  standing: Map<string, string>;
  /** The jobs that are under way, which `--jobs` limits. */
  jobs: Set<Promise<void>>;
  /** The rate limits that were met in a row, and the time before which no agent starts. */
  rateLimits: number;
  resumeAt: number;
  /** Why no more agents may start, on any plan. */
  halt?: Hold;
}

/** The runner of one plan. */
export interface Runner {
  /** Its `env.session` is this runner's own, and its `env.now` is the clock. */
  workspace: Workspace;
  options: RunOptions;
  progress: Progress;
  /** What the names of its jobs start with, when there are several plans. */
  label: string;
  /** Whether a planner wrote the plan after the run began, so that the person has agreed to none of its checks. */
  isUnseen: boolean;
  /** Waits, and returns early if `stop` is aborted. */
  sleep(milliseconds: number, stop: AbortSignal): Promise<void>;
  /** Aborted by Ctrl-C, and soon after `--hours` runs out. */
  stop: AbortSignal;
  shared: Shared;
}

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

/** The time at which every agent is ended, in milliseconds since 1970. */
export function deadlineOf({ shared, options }: Runner): number {
  return shared.began + (options.hours ?? Infinity) * 3_600_000;
}

/** How long after that time a commit, a check or a push may still take. */
const GRACE_MS = 60_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function abortWhenLate({ hours = Infinity }: RunOptions): AbortSignal {
  const controller = new AbortController();
  const abort = (): void => controller.abort(new DOMException("Out of time", "TimeoutError"));
  const wait = hours * 3_600_000 + GRACE_MS;
  // `AbortSignal.timeout` would keep the process alive after a run that ends early.
  if (wait <= LONGEST_TIMER_MS) Deno.unrefTimer(setTimeout(abort, wait));
  return controller.signal;
}

export function outOfTime({ options: { hours = Infinity } }: Runner): Hold {
  return { stopped: "time", text: `The ${count(hours, "hour")} that --hours allows ran out.` };
}

/** Why `stop` was aborted. */
export function stoppedHold(runner: Runner): Hold {
  const isLate = runner.stop.reason?.name === "TimeoutError";
  return isLate ? outOfTime(runner) : { stopped: "needs-human", text: "The run was interrupted." };
}

/** What is left of `--budget`, in US dollars. */
export function unspentBudget({ shared, options }: Runner): number {
  return (options.budget ?? Infinity) - (sumCosts(shared.spent).usd ?? 0) - shared.unreported;
}

/** Why no agent may start now, if there is a reason. */
export function haltOf(runner: Runner): Hold | undefined {
  const { stop, options: { budget }, shared, workspace } = runner;
  const usd = sumCosts(shared.spent).usd ?? 0;
  if (stop.aborted) shared.halt = stoppedHold(runner);
  if (unspentBudget(runner) <= 0) {
    shared.halt ??= {
      stopped: "budget",
      text: `It has spent $${usd.toFixed(2)} of the $${budget} that --budget allows.` +
        (shared.unreported ? " Agents that were ended may have spent the rest." : ""),
    };
  }
  if (workspace.env.now().getTime() >= deadlineOf(runner)) shared.halt ??= outOfTime(runner);
  return shared.halt;
}
