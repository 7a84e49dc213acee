// What a run does when an agent gets nowhere: it waits for the API, tries again, or stops.
import type { Hold } from "./bounds.ts";
import type { Runner } from "./context.ts";
import type { Ending } from "./endings.ts";
import type { ProgressLine } from "./progress.ts";

/** How many times in a row a job may fail before the runner gives up on it. */
export const TRIES = 3;
const CRASH_WAIT_MS = 2000;

export interface Attempt {
  ending: Ending;
  /** What came of it, unless the plan got no further. */
  result?: string;
}

export async function waitForRateLimit({ bounds, progress }: Runner): Promise<void> {
  const { resumeAt } = bounds;
  if (resumeAt >= bounds.deadline) {
    bounds.halt ??= bounds.outOfTime;
    return;
  }
  const until = new Date(resumeAt).toString().slice(0, 24);
  using line = progress.begin(`waiting for the API, until ${until}`);
  // A timer stands still while the machine sleeps, so the clock is looked at each minute.
  while (bounds.isRateLimited && !bounds.stop.aborted) {
    await bounds.sleep(Math.min(resumeAt - bounds.now, 60_000));
  }
  line.end("over");
}

/** Makes one try at a job, and gives a hold if there is to be no other. `who` is like "executor on step-01". */
export async function attempt(
  { bounds, progress, label, failures }: Runner,
  who: string,
  action: (line: ProgressLine) => Promise<Attempt>,
): Promise<Hold[]> {
  const line = progress.begin(label + who);
  const { ending, result } = await action(line).catch((error) => {
    line.end("stopped");
    throw error;
  });
  const said = ending.how === "answered" ? "its answer could not count" : ending.text;
  line.end(result ?? said);
  const cause = said.replace(/\.?$/, ".");
  if (result) {
    failures.delete(who);
    bounds.rateLimits = 0;
  } else if (ending.how === "limited") bounds.backOff(cause, ending.until);
  else if (ending.how === "refused") {
    bounds.halt ??= { stopped: "needs-human", text: `The ${who} cannot work: ${cause}` };
  } else if (ending.how !== "stopped") {
    const tries = (failures.get(who) ?? 0) + 1;
    failures.set(who, tries);
    const text = `The ${who} failed ${TRIES} times. The last time, ${cause}`;
    if (tries >= TRIES) return [{ stopped: "blocked", text }];
    await bounds.sleep(CRASH_WAIT_MS * tries);
  }
  return [];
}
