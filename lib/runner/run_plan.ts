// One plan of a `plan:run`: its checkout, its steps, and shipping it.
import { unlessFailed } from "../base/errors.ts";
import type { CheckoutChoice } from "../ledger/events.ts";
import { isOpen, type PlanState } from "../plans/state/state.ts";
import { loadPlan } from "../plans/store/load.ts";
import { topOf } from "../plans/store/worktree_paths.ts";
import { shipPlan, type ShipReport } from "../shipping/ship.ts";
import { leaveWorktrees } from "../shipping/worktrees.ts";
import { recordConsent } from "../workflow/checks/consent.ts";
import { resumePlan } from "../workflow/lifecycle/interruptions.ts";
import { endRuns } from "../workflow/runs/end_run.ts";
import { withSession } from "../workflow/session.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { recordCheckout } from "../worktrees/choose.ts";
import { clearGitLocks, prepareWorktrees } from "../worktrees/prepare.ts";
import { checkBase, ownChecks } from "./checks.ts";
import { type Hold, INTERRUPTED, type Runner, type Stopped } from "./context.ts";
import { Drive, type PlanOutcome } from "./drive.ts";
import type { PlanReport } from "./report.ts";

export type PlanResult = PlanOutcome & Pick<PlanReport, "shipped">;

/**
 * Ends the runs of a runner that was killed, lifts any blocker or pause, and records consent to the
 * checks.
 */
async function takeOver(workspace: Workspace, state: PlanState): Promise<void> {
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
  await recordConsent(workspace, id, ownChecks(state).map(({ command }) => command));
}

/** Makes the plan's checkout ready, and tries its checks there. Nothing is spent until that works. */
async function prepare({ workspace, progress, label }: Runner, id: string): Promise<void> {
  const plan = await loadPlan(workspace, id);
  using line = plan.history.worktrees && progress.begin(`${label}setting up its worktrees`);
  await prepareWorktrees(workspace, plan);
  await checkBase(workspace, plan);
  line?.end(topOf(workspace, plan));
}

async function ship(
  { workspace, progress, options }: Runner,
  id: string,
  holds: Hold[],
): Promise<ShipReport | undefined> {
  using line = progress.begin(`shipping ${id}`);
  const shipped = await unlessFailed(
    () => shipPlan(workspace, id, { draft: options.draft }),
    (text) => holds.push({ stopped: "blocked", text }),
  );
  if (shipped?.repos.some(({ error }) => error)) {
    holds.push({ stopped: "blocked", text: "It is not fully shipped." });
  }
  line.end(holds.length ? "failed" : "done");
  return shipped;
}

/** Runs one plan, and ships it if asked. */
export async function runPlan(
  runner: Runner,
  state: PlanState,
  choice?: CheckoutChoice,
): Promise<PlanResult> {
  const { workspace, progress, options, stop } = runner;
  const { id } = state.plan;
  const holds: Hold[] = [];
  const holdFor = (stopped: Stopped) => (text: string) =>
    holds.push(stop.aborted ? INTERRUPTED : { stopped, text });
  progress.say(`Running ${id}.`);
  await unlessFailed(async () => {
    await takeOver(workspace, state);
    if (choice) await recordCheckout(workspace, await loadPlan(workspace, id), choice);
    if (isOpen(state)) await prepare(runner, id);
  }, holdFor("needs-human"));
  const isDriven = !holds.length && (isOpen(state) || options.ship);
  const outcome = isDriven
    ? await unlessFailed(() => new Drive(runner, id).run(), holdFor("blocked"))
    : undefined;
  holds.push(...outcome?.holds ?? []);
  if (options.ship && !holds.length && stop.aborted) holds.push(INTERRUPTED);
  const shipped = options.ship && !holds.length ? await ship(runner, id, holds) : undefined;
  if (!holds.length) await unlessFailed(() => leaveWorktrees(workspace, id), holdFor("blocked"));
  return { holds, facts: outcome?.facts ?? [], shipped };
}
