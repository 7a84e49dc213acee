// `plan:run`: the preflight, each plan in turn, and the report.
import { Refusal, unlessFailed } from "../base/errors.ts";
import { lockIfFree } from "../base/lock.ts";
import { escapeControls } from "../base/text.ts";
import { remove } from "../base/write.ts";
import { costText, sumCosts } from "../ledger/cost.ts";
import { listFollowUps } from "../ledger/history.ts";
import { planRepos } from "../plans/state/plan.ts";
import { isOpen, type PlanState } from "../plans/state/state.ts";
import { loadPlan, loadState } from "../plans/store/load.ts";
import { selectPlan } from "../plans/store/select.ts";
import { shipPlan, type ShipReport } from "../shipping/ship.ts";
import { recordConsent } from "../workflow/checks/consent.ts";
import { resumePlan } from "../workflow/lifecycle/interruptions.ts";
import { endRuns } from "../workflow/runs/end_run.ts";
import { readSession, withSession } from "../workflow/session.ts";
import { RUNNER_PREFIX, runnerFolder, sessionFolder } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { ownChecks, warnOfFailingDefaults } from "./checks.ts";
import { type Hold, INTERRUPTED, type Runner, type RunOptions, sleep } from "./context.ts";
import { Drive, type PlanOutcome } from "./drive.ts";
import { planProblems, workspaceFindings } from "./preflight.ts";
import { Progress } from "./progress.ts";
import { notify, type PlanReport, type RunReport, saveReport } from "./report.ts";

/** Locks the plans while `action` runs. The kernel releases the locks if the runner is killed. */
async function withPlansLocked<T>(
  workspace: Workspace,
  [id, ...rest]: string[],
  action: () => Promise<T>,
): Promise<T> {
  if (id === undefined) return await action();
  using handle = lockIfFree(`${workspace.state}/runners/${id}`);
  if (!handle) throw new Refusal(`Cannot run ${id}: another plan:run is at work on it.`);
  return await withPlansLocked(workspace, rest, action);
}

/**
 * Ends the runs of a runner that was killed, lifts any blocker or pause, and records consent to the
 * checks.
 */
async function takeOver(workspace: Workspace, state: PlanState): Promise<void> {
  const { id } = state.plan;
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

function planReport({ plan, phase, steps }: PlanState): PlanReport {
  const rows = steps.map(({ step, phase, reviews }) => ({
    id: step.id,
    state: phase,
    rounds: reviews.rounds,
  }));
  return {
    id: plan.id,
    state: phase,
    closed: phase === "done",
    steps: rows,
    needs: [],
    facts: [],
    followUps: listFollowUps(plan.history),
  };
}

/** Runs one plan, and ships it if asked. `before` holds the earlier plans of this run. */
async function runPlan(
  runner: Runner,
  state: PlanState,
  before: PlanState[],
): Promise<PlanOutcome & Pick<PlanReport, "shipped">> {
  const { workspace, progress, options } = runner;
  const { plan } = state;
  // Its reviews would have to judge what the other plan left unfinished.
  const open = before.find((each) =>
    isOpen(each) && planRepos(each.plan).some((repo) => planRepos(plan).includes(repo))
  );
  if (open) {
    const text = `It was not started: ${open.plan.id} is unfinished in the same repo.`;
    return { holds: [{ stopped: "blocked", text }], facts: [] };
  }
  progress.say(`Running ${plan.id}.`);
  const holds: Hold[] = [];
  const outcome = await unlessFailed(async () => {
    await takeOver(workspace, state);
    if (isOpen(state)) await warnOfFailingDefaults(workspace, await loadPlan(workspace, plan.id));
    return isOpen(state) || options.ship ? await new Drive(runner, plan.id).run() : undefined;
  }, (text) => holds.push({ stopped: "blocked", text }));
  holds.push(...outcome?.holds ?? []);
  if (options.ship && !holds.length && runner.stop.aborted) holds.push(INTERRUPTED);
  const shipped = options.ship && !holds.length ? await ship(runner, plan.id, holds) : undefined;
  return { holds, facts: outcome?.facts ?? [], shipped };
}

async function runLockedPlans(
  runner: Runner,
  ids: string[],
  warnings: string[],
): Promise<RunReport> {
  const { workspace, progress, options: { dryRun } } = runner;
  const states = await Promise.all(ids.map((id) => loadState(workspace, id)));
  const found = await workspaceFindings(workspace);
  found.warnings.forEach(workspace.env.warn);
  const problems = [...found.problems];
  for (const state of states) problems.push(...await planProblems(workspace, state));
  const checks = states.flatMap((state) =>
    ownChecks(state).map((check) => ({ plan: state.plan.id, ...check }))
  );
  if (checks.length) {
    progress.say(`${dryRun ? "A run" : "This run"} may run these checks, which an agent wrote:`);
  }
  for (const { step, command } of checks) progress.say(`  ${step}: ${escapeControls(command)}`);
  const report: RunReport = {
    dryRun,
    problems,
    warnings,
    checks,
    plans: states.map(planReport),
    denied: runner.denied,
    cost: sumCosts([]),
  };
  if (problems.length) return { ...report, stopped: "needs-human" };
  if (dryRun) {
    for (const { plan } of states) await warnOfFailingDefaults(workspace, plan);
    return report;
  }

  const after: PlanState[] = [];
  const holds: Hold[] = [];
  for (const [at, state] of states.entries()) {
    progress.footer = () => `  ${state.plan.id}  ${costText(sumCosts(runner.spent))}`;
    const { holds: own, ...outcome } = await runPlan(runner, state, after);
    after.push(await loadState(workspace, state.plan.id));
    holds.push(...own);
    report.plans[at] = { ...planReport(after[at]), ...outcome, needs: own.map(({ text }) => text) };
  }
  // What ended the whole run outranks what held up one step.
  report.stopped = (holds.find((hold) => hold === runner.halt) ??
    holds.find(({ stopped }) => stopped === "needs-human") ?? holds.at(0))?.stopped;
  report.cost = sumCosts(runner.spent);
  await saveReport(workspace, report);
  return report;
}

/** Runs the named plans in turn. Tests replace `wait` and `env.now` to control time. */
export async function runPlans(
  found: Workspace,
  named: string[],
  options: RunOptions,
  stop: AbortSignal,
  wait = sleep,
): Promise<RunReport> {
  if (!found.root) {
    throw new Refusal('Cannot run a plan outside a workspace. Run "vaultgate init" first.');
  }
  const wanted = named.length ? named : [undefined];
  const ids = [...new Set(await Promise.all(wanted.map((each) => selectPlan(found, each))))];
  using progress = new Progress(found.env);
  const warnings: string[] = [];
  const warn = (message: string): void => {
    if (warnings.includes(message)) return;
    warnings.push(message);
    progress.say(`Warning: ${message}`);
  };
  const env = { ...found.env, cwd: found.root, session: RUNNER_PREFIX + crypto.randomUUID(), warn };
  const workspace = { ...found, env };
  const runner: Runner = {
    workspace,
    options,
    progress,
    sleep: wait,
    stop,
    began: env.now().getTime(),
    spent: [],
    denied: [],
  };
  // Checks that this runner started stop when this lock is released.
  const alive = lockIfFree(runnerFolder(workspace, env.session))!;
  stop.addEventListener("abort", () => alive.unlockSync());
  const report = await withPlansLocked(workspace, ids, () => runLockedPlans(runner, ids, warnings));
  // An open plan still needs to know what its agents edited.
  const isNeeded = readSession(workspace, env.session).runs.length > 0 &&
    report.plans.some(({ closed }) => !closed);
  if (!isNeeded) remove(sessionFolder(workspace, env.session));
  if (!options.dryRun) await notify(workspace, report);
  return report;
}
