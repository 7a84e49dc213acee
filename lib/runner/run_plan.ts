// One plan of a `plan:run`: its checkout, its steps, and shipping it.
import { unlessFailed } from "../base/errors.ts";
import type { CheckoutChoice } from "../ledger/events.ts";
import { isOpen, type PlanState } from "../plans/state/state.ts";
import { loadPlan } from "../plans/store/load.ts";
import { topOf } from "../plans/store/worktree_paths.ts";
import { CleanCheckRefusal } from "../shipping/clean_check.ts";
import { shipPlan } from "../shipping/ship.ts";
import { leaveWorktrees } from "../shipping/worktrees.ts";
import { resumePlan } from "../workflow/lifecycle/interruptions.ts";
import { endRuns } from "../workflow/runs/end_run.ts";
import { withSession } from "../workflow/session.ts";

import { recordCheckout } from "../worktrees/choose.ts";
import { concludeMerges } from "../worktrees/merges.ts";
import { clearGitLocks, prepareWorktrees } from "../worktrees/prepare.ts";
import { checkBase } from "./checks.ts";
import { addStepForCleanCheck } from "./commits.ts";
import { type Hold, type Runner, type Stopped, stoppedHold } from "./context.ts";
import { Drive, type PlanOutcome } from "./drive.ts";
import type { PlanReport } from "./report.ts";

export type PlanResult = PlanOutcome & Pick<PlanReport, "shipped">;

/** Ends the runs of a runner that was killed, and lifts any blocker or pause. */
async function takeOver({ workspace }: Runner, state: PlanState): Promise<void> {
  const { id } = state.plan;
  await clearGitLocks(workspace, state.plan);
  for (const session of new Set(state.runs.map((run) => run.session))) {
    await withSession(
      workspace,
      session,
      (context) => endRuns(context, "its runner was killed", ({ plan }) => plan === id),
    );
  }
  if (isOpen(state)) await resumePlan(workspace, id);
}

/** Makes the plan's checkout ready, and tries its checks there. Nothing is spent until that works. */
async function prepare({ workspace, progress, label }: Runner, id: string): Promise<void> {
  const plan = await loadPlan(workspace, id);
  using line = plan.history.worktrees && progress.begin(`${label}setting up its worktrees`);
  await concludeMerges(workspace, plan);
  await prepareWorktrees(workspace, plan);
  await checkBase(workspace, plan);
  line?.end(topOf(workspace, plan));
}

/** Gives `undefined` if a step was added, which the plan must do before it ships. */
async function ship(runner: Runner, id: string): Promise<Omit<PlanResult, "facts"> | undefined> {
  const { workspace, progress, options, stop } = runner;
  using line = progress.begin(`shipping ${id}`);
  try {
    const shipped = await shipPlan(workspace, id, { draft: options.draft, stop });
    const failed = shipped.repos.some(({ error }) => error);
    const hold: Hold = stop.aborted
      ? stoppedHold(runner)
      : { stopped: "blocked", text: "It is not fully shipped." };
    line.end(failed ? "failed" : "done");
    return {
      shipped,
      holds: failed ? [hold] : [],
    };
  } catch (error) {
    const isUnclean = error instanceof CleanCheckRefusal;
    line.end(isUnclean ? "a check fails on a clean checkout" : "failed");
    if (!isUnclean || !await addStepForCleanCheck(workspace, id, error)) throw error;
  }
}

async function finish(runner: Runner, id: string, isClosed: boolean): Promise<PlanResult> {
  const { workspace, options, stop } = runner;
  const outcome = isClosed && !options.ship
    ? { holds: [], facts: [] }
    : await new Drive(runner, id).run();
  if (outcome.holds.length || options.planOnly) return outcome;
  if (!options.ship) {
    await leaveWorktrees(workspace, id);
    return outcome;
  }
  if (stop.aborted) return { ...outcome, holds: [stoppedHold(runner)] };
  const shipped = await ship(runner, id);
  return shipped ? { ...outcome, ...shipped } : await finish(runner, id, false);
}

/** Runs one plan, and ships it if asked. */
export async function runPlan(
  runner: Runner,
  state: PlanState,
  choice?: CheckoutChoice,
): Promise<PlanResult> {
  const { workspace, progress, stop } = runner;
  const { id } = state.plan;
  // A fetch that was cut short would give the plan a stale start for good.
  if (stop.aborted) return { holds: [stoppedHold(runner)], facts: [] };
  const holds: Hold[] = [];
  const holdFor = (stopped: Stopped) => (text: string) =>
    holds.push(stop.aborted ? stoppedHold(runner) : { stopped, text });
  progress.say(`Running ${id}.`);
  await unlessFailed(async () => {
    await takeOver(runner, state);
    if (choice) await recordCheckout(workspace, await loadPlan(workspace, id), choice);
    if (isOpen(state)) await prepare(runner, id);
  }, holdFor("needs-human"));
  const result = holds.length
    ? undefined
    : await unlessFailed(() => finish(runner, id, !isOpen(state)), holdFor("blocked"));
  return result ?? { holds, facts: [] };
}
