// One plan of a `plan:run`: its checkout, its steps, and shipping it.
import type { CheckoutChoice } from "../ledger/events.ts";
import { commandFor } from "../plans/state/advice.ts";
import { isOpen, type PlanState } from "../plans/state/state.ts";
import { loadPlan } from "../plans/store/load.ts";
import { CleanCheckRefusal } from "../shipping/clean_check.ts";
import { describeDoubtfulFiles } from "../shipping/consent.ts";
import { shipPlan } from "../shipping/ship.ts";
import { leaveWorktrees } from "../shipping/worktrees.ts";
import { resumePlan } from "../workflow/lifecycle/interruptions.ts";
import { endRuns } from "../workflow/runs/end_run.ts";
import { type SessionContext, withSession } from "../workflow/session.ts";
import { clearGitLocks } from "../worktrees/prepare.ts";
import type { Hold } from "./bounds.ts";
import { addStepForCleanCheck } from "./commits.ts";
import type { Runner } from "./context.ts";
import { Drive, preparePlan } from "./drive.ts";

/** Ends the runs of a runner that was killed, and lifts any blocker or pause. */
async function takeOver({ workspace }: Runner, state: PlanState): Promise<void> {
  const { id } = state.plan;
  await clearGitLocks(workspace, state.plan);
  const end = (context: SessionContext) =>
    endRuns(context, "its runner was killed", ({ plan }) => plan === id);
  for (const session of new Set(state.runs.map((run) => run.session))) {
    await withSession(workspace, session, end);
  }
  if (isOpen(state)) await resumePlan(workspace, id);
}

/** Gives `undefined` if a step was added, which the plan must do before it ships. */
async function ship(runner: Runner, id: string): Promise<Hold[] | undefined> {
  const { workspace, progress, options, bounds } = runner;
  const plan = await loadPlan(workspace, id);
  // Until an executor works on it, a quick plan is the changes that were there, whoever wrote them.
  const { quick, dispatches } = plan.history;
  const isAsGiven = quick && dispatches.every(({ role }) => role !== "executor");
  const [doubt] = isAsGiven ? [] : await describeDoubtfulFiles(workspace, plan, runner.agreed);
  if (doubt) {
    const text = `It is approved, and not pushed. ${doubt} To go ahead, run \`${
      commandFor(plan, "plan:ship")
    }\`.`;
    return [{ stopped: "needs-human", text }];
  }
  using line = progress.begin(`shipping ${id}`);
  try {
    runner.shipped = await shipPlan(workspace, id, { draft: options.draft, stop: bounds.stop });
    const failed = runner.shipped.repos.some(({ error }) => error);
    line.end(failed ? "failed" : "done");
    if (!failed) return [];
    return [bounds.stopHolds[0] ?? { stopped: "blocked", text: "It is not fully shipped." }];
  } catch (error) {
    const isUnclean = error instanceof CleanCheckRefusal;
    line.end(isUnclean ? "a check fails on a clean checkout" : "failed");
    if (!isUnclean || !await addStepForCleanCheck(workspace, id, error)) throw error;
  }
}

async function finish(runner: Runner, id: string, isClosed: boolean): Promise<Hold[]> {
  const { workspace, options, bounds } = runner;
  const holds = isClosed && !options.ship ? [] : await new Drive(runner, id).run();
  if (holds.length || options.planOnly) return holds;
  if (!options.ship) {
    await leaveWorktrees(workspace, id);
    return [];
  }
  if (bounds.stop.aborted) return bounds.stopHolds;
  return await ship(runner, id) ?? await finish(runner, id, false);
}

/** Runs one plan, and ships it if asked. It gives the reasons why it stopped short, if it did. */
export async function runPlan(
  runner: Runner,
  state: PlanState,
  choice?: CheckoutChoice,
): Promise<Hold[]> {
  const { progress, bounds } = runner;
  const { id } = state.plan;
  // A fetch that was cut short would give the plan a stale start for good.
  if (bounds.stop.aborted) return bounds.stopHolds;
  progress.say(`Running ${id}.`);
  const holds = await bounds.holdOnFailure("needs-human", async () => {
    await takeOver(runner, state);
    if (isOpen(state)) await preparePlan(runner, id, choice);
  });
  if (holds.length) return holds;
  return await bounds.holdOnFailure("blocked", () => finish(runner, id, !isOpen(state)));
}
