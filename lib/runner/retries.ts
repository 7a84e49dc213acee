// What a run does when an agent gets nowhere: it waits for the API, tries again, or stops.
import { deadlineOf, haltOf, type Hold, outOfTime, type Runner } from "./context.ts";
import type { Ending } from "./endings.ts";

/** How many times in a row an agent may fail on a note before the runner gives up on it. */
export const TRIES = 3;
/** The waits for a rate limit whose end is not known, in minutes. The last is repeated. */
const WAITS = [0.5, 1, 2, 5, 10, 15];
const CRASH_WAIT_MS = 2000;

function withFullStop(text: string): string {
  return text.replace(/\.?$/, ".");
}

function nowOf({ workspace }: Runner): number {
  return workspace.env.now().getTime();
}

export function causeOf(ending: Ending): string {
  return ending.how === "answered" ? "its answer could not count" : ending.cause;
}

function backOff(runner: Runner, { cause, until }: { cause: string; until?: number }): void {
  const { shared, options } = runner;
  if (!options.wait) {
    shared.halt ??= {
      stopped: "rate-limit",
      text: `The API is limiting requests: ${withFullStop(cause)}`,
    };
  }
  // Agents that were at work together meet the same limit.
  if (isLimited(runner)) return;
  const wait = WAITS[Math.min(shared.rateLimits++, WAITS.length - 1)] * 60_000;
  shared.resumeAt = Math.max(nowOf(runner) + wait, until ?? 0);
}

export function isLimited(runner: Runner): boolean {
  return nowOf(runner) < runner.shared.resumeAt;
}

export async function waitForRateLimit(runner: Runner): Promise<void> {
  const { resumeAt } = runner.shared;
  if (resumeAt >= deadlineOf(runner)) {
    runner.shared.halt ??= outOfTime(runner);
    return;
  }
  using line = runner.progress.begin(
    `waiting for the API, until ${new Date(resumeAt).toString().slice(0, 24)}`,
  );
  // A timer stands still while the machine sleeps, so the clock is looked at each minute.
  while (isLimited(runner) && !runner.stop.aborted) {
    await runner.sleep(Math.min(resumeAt - nowOf(runner), 60_000), runner.stop);
  }
  line.end("over");
}

/** Counts the failures in a row of each piece of work. */
export class Retries {
  private readonly tries = new Map<string, number>();

  constructor(private readonly runner: Runner) {}

  recordSuccess(key: string): void {
    this.tries.delete(key);
    this.runner.shared.rateLimits = 0;
  }

  /** Gives a hold if the work is not to be tried again. `who` is like "executor on step-01". */
  async recordFailure(key: string, who: string, ending: Ending): Promise<Hold | undefined> {
    const { runner } = this;
    const cause = withFullStop(causeOf(ending));
    if (ending.how === "stopped") haltOf(runner);
    else if (ending.how === "limited") backOff(runner, ending);
    else if (ending.how === "refused") {
      runner.shared.halt ??= { stopped: "needs-human", text: `The ${who} cannot work: ${cause}` };
    } else {
      const tries = (this.tries.get(key) ?? 0) + 1;
      this.tries.set(key, tries);
      if (tries === TRIES) {
        return {
          stopped: "blocked",
          text: `The ${who} failed ${TRIES} times. The last time, ${cause}`,
        };
      }
      await runner.sleep(CRASH_WAIT_MS * tries, runner.stop);
    }
  }
}
