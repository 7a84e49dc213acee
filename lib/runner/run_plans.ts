// `plan:run`: the preflight, the plans side by side, and the report.
import { Refusal, unlessFailed } from "../base/errors.ts";
import { lockIfFree } from "../base/lock.ts";
import { supervisePrograms } from "../base/programs.ts";
import { escapeControls } from "../base/text.ts";
import { remove } from "../base/write.ts";
import { describeLostWork } from "../evidence/safety/rescues.ts";
import { recordSessionStart } from "../evidence/safety/turns.ts";
import { costText } from "../ledger/cost.ts";
import { type Plan, planRepos } from "../plans/state/plan.ts";
import { isOpen } from "../plans/state/state.ts";
import { loadState } from "../plans/store/load.ts";
import { listOwnOpenPlans, selectPlan } from "../plans/store/select.ts";
import { planToShip } from "../shipping/request.ts";
import { recordConsent } from "../workflow/checks/consent.ts";
import { readSession } from "../workflow/session.ts";
import { RUNNER_PREFIX, runnerFolder, runnerLock, sessionFolder } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { Bounds, type Hold, sleep } from "./bounds.ts";
import { ownChecks, rehearse } from "./checks.ts";
import type { Runner, RunOptions, Shared } from "./context.ts";
import { followPlan } from "./fix/follow.ts";
import { findPlanFor, makePlan, readRequest } from "./new_plan.ts";
import { checkWorkspace, enterPlan, type Entrant, refuseBadFlags } from "./preflight.ts";
import { Progress } from "./progress.ts";
import { notify, reportOnPlan, type RunReport, saveReport } from "./report.ts";
import { runPlan } from "./run_plan.ts";

const TAKEN = "another plan:run is at work on it.";

async function choosePlans(
  workspace: Workspace,
  named: string[],
  { all, fix }: RunOptions,
): Promise<string[]> {
  if (fix) return [await planToShip(workspace, named[0])];
  const ids = all ? await listOwnOpenPlans(workspace) : await Promise.all(
    (named.length ? named : [undefined]).map((each) => selectPlan(workspace, each)),
  );
  if (ids.length) return [...new Set(ids)];
  throw new Refusal('You have no open plan. Start one with --request "WHAT YOU WANT".');
}

function startRunner(shared: Shared, label = ""): Runner {
  const session = RUNNER_PREFIX + crypto.randomUUID();
  const workspace = { ...shared.workspace, env: { ...shared.workspace.env, session } };
  // The checks that a runner started stop when this lock is released.
  const alive = lockIfFree(runnerFolder(workspace, session))!;
  shared.bounds.stop.addEventListener("abort", () => alive.unlockSync());
  return { ...shared, workspace, label, failures: new Map(), facts: [] };
}

/** Runs a plan. One that works in the person's checkout waits for those in `queue`, and joins it. */
async function runEntrant(
  { runner, state, choice, problems }: Entrant,
  queue: Map<Plan, Promise<unknown>>,
): Promise<Hold[]> {
  const { plan } = state;
  const run = runner.options.fix || runner.options.watch ? followPlan : runPlan;
  if (problems.length) return problems.map((text) => ({ stopped: "needs-human", text }));
  await unlessFailed(() => recordSessionStart(runner.workspace, runner.workspace.env.session!));
  if ((choice ?? plan.history).worktrees) return await run(runner, state, choice);
  const sharing = [...queue.keys()].filter((other) =>
    planRepos(other).some((repo) => planRepos(plan).includes(repo))
  );
  const turn = Promise.all(queue.values()).then(async (): Promise<Hold[]> => {
    // Its reviews would have to judge what the other plan left unfinished.
    for (const { id } of sharing) {
      const text = `It was not started: ${id} is unfinished in the same repo.`;
      if (isOpen(await loadState(runner.workspace, id))) return [{ stopped: "blocked", text }];
    }
    return run(runner, state, choice);
  });
  queue.set(plan, turn);
  return await turn;
}

/** Runs the plans side by side, and fills in the report. */
async function runEntrants(shared: Shared, entrants: Entrant[], report: RunReport): Promise<void> {
  const { workspace, options, bounds } = shared;
  for (const { plan, command } of options.dryRun ? [] : report.checks) {
    await recordConsent(workspace, plan, [command]);
  }
  const queue = new Map<Plan, Promise<unknown>>();
  let running = entrants.length;
  const results = entrants.map(async (entrant, at) => {
    const holds = await runEntrant(entrant, queue);
    const after = await loadState(workspace, entrant.state.plan.id);
    report.plans[at] = reportOnPlan(entrant.runner, after, holds);
    // Another plan's watch may go on for hours.
    if (options.watch && !options.dryRun && --running) {
      await notify(workspace, { ...report, plans: [report.plans[at]], stopped: holds[0]?.stopped });
    }
    return holds;
  });
  const holds = (await Promise.all(results)).flat();
  // What ended the whole run outranks what held up one step.
  report.stopped = (holds.find((hold) => hold === bounds.halt) ??
    holds.find(({ stopped }) => stopped === "needs-human") ?? holds.at(0))?.stopped;
  if (!options.dryRun) await saveReport(workspace, report);
}

/** Prints the steps' own checks, to which the person consents by letting the run go on. */
function showChecks({ progress, options }: Shared, entrants: Entrant[]): RunReport["checks"] {
  const checks = entrants.flatMap(({ state }) => ownChecks(state));
  const lead = options.dryRun ? "A run" : "This run";
  if (checks.length) progress.say(`${lead} may run these checks, which an agent wrote:`);
  for (const { step, command } of checks) progress.say(`  ${step}: ${escapeControls(command)}`);
  return checks;
}

/** `isSeen` is false for a plan that a planner has just written, whose checks have no consent. */
async function lockAndRun(
  shared: Shared,
  ids: string[],
  isSeen: boolean,
  report: RunReport,
): Promise<void> {
  const { workspace, options, bounds } = shared;
  // The kernel releases the locks if the runner is killed.
  using locks = new DisposableStack();
  const entrants: Entrant[] = [];
  for (const id of ids) {
    if (locks.use(lockIfFree(runnerLock(workspace, id)))) {
      bounds.widths.set(id, 1);
      entrants.push(await enterPlan(startRunner(shared, ids.length > 1 ? `${id}: ` : ""), id));
    } else if (options.all) workspace.env.warn(`${id} is left out: ${TAKEN}`);
    else throw new Refusal(`Cannot run ${id}: ${TAKEN}`);
  }
  if (!entrants.length) throw new Refusal("Every open plan of yours has a plan:run at work on it.");
  if (isSeen) report.checks = showChecks(shared, entrants);
  report.plans = entrants.map(({ runner, state }) => reportOnPlan(runner, state));

  const ready = report.problems.length ? [] : entrants.filter(({ problems }) => !problems.length);
  // A dry run of `plan:fix` goes as far as its findings.
  const isRehearsal = options.dryRun && !options.fix;
  for (const { runner, state, choice, problems } of isRehearsal ? ready : []) {
    const run = (): Promise<void> => rehearse(runner.workspace, state.plan, choice);
    await unlessFailed(run, (cause) => problems.push(cause));
  }
  if (ready.length && !isRehearsal) await runEntrants(shared, entrants, report);
  else report.problems.push(...entrants.flatMap(({ problems }) => problems));

  for (const [at, { runner }] of entrants.entries()) {
    const session = runner.workspace.env.session!;
    describeLostWork(workspace, session).forEach(workspace.env.warn);
    // An open plan still needs to know what its agents edited.
    if (report.plans[at].closed || !readSession(workspace, session).runs.length) {
      remove(sessionFolder(workspace, session));
    }
  }
}

/** Runs the named plans, or a new one. Tests replace `wait` and `env.now` to control time. */
export async function runPlans(
  found: Workspace,
  named: string[],
  options: RunOptions,
  interruption: AbortSignal,
  wait = sleep,
): Promise<RunReport> {
  refuseBadFlags(found, named, options);
  const bounds = new Bounds(options, found.env, interruption, wait);
  supervisePrograms({ stop: bounds.stop, seconds: found.config.run.idleMinutes * 60 });
  const request = await readRequest(options, found.env);
  const begun = request && await findPlanFor(found, request);
  const ids = request && !begun ? [] : await choosePlans(found, begun ? [begun] : named, options);

  using progress = new Progress(found.env, () => costText(bounds.cost));
  const warnings: string[] = [];
  const warn = (message: string): void => {
    if (warnings.includes(message)) return;
    warnings.push(message);
    progress.say(`Warning: ${message}`);
  };
  const workspace = { ...found, env: { ...found.env, cwd: found.root!, warn } };
  const { billing: { variables, text }, problems } = await checkWorkspace(workspace);
  const shared: Shared = { workspace, options, progress, bounds, variables, denied: [] };
  const report: RunReport = {
    dryRun: options.dryRun,
    // Looking at a pull request needs no client.
    problems: options.fix && options.dryRun ? [] : problems,
    warnings,
    checks: [],
    plans: [],
    denied: shared.denied,
    get cost() {
      return bounds.cost;
    },
  };
  if (!report.problems.length) progress.say(text);

  if (ids.length) await lockAndRun(shared, ids, true, report);
  else if (!options.dryRun && !problems.length) {
    const made = await makePlan(startRunner(shared), request!);
    if ("id" in made) await lockAndRun(shared, [made.id], made.isSeen, report);
    else {
      report.problems.push(made.text);
      report.stopped = made.stopped;
    }
  }
  if (report.problems.length) report.stopped ??= "needs-human";
  if (!options.dryRun) await notify(workspace, report);
  return report;
}
