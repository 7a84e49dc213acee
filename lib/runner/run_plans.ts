// `plan:run`: the preflight, the plans side by side, and the report.
import { Refusal, unlessFailed } from "../base/errors.ts";
import { lockIfFree } from "../base/lock.ts";
import { supervisePrograms } from "../base/programs.ts";
import { escapeControls } from "../base/text.ts";
import { remove } from "../base/write.ts";
import { describeLostWork } from "../evidence/safety/rescues.ts";
import { checkoutsOf } from "../evidence/checkouts/checkouts.ts";
import { findWorkTree } from "../git/work_tree.ts";
import { costText, sumCosts } from "../ledger/cost.ts";
import { listFollowUps } from "../ledger/history.ts";
import { commandFor } from "../plans/state/advice.ts";
import { type Plan, planRepos } from "../plans/state/plan.ts";
import { isOpen, type PlanState } from "../plans/state/state.ts";
import { loadState } from "../plans/store/load.ts";
import { listOwnOpenPlans, selectPlan } from "../plans/store/select.ts";
import { findWorktreeFolder } from "../plans/store/worktree_paths.ts";
import { planToShip } from "../shipping/request.ts";
import { recordConsent } from "../workflow/checks/consent.ts";
import { readSession } from "../workflow/session.ts";
import { RUNNER_PREFIX, runnerFolder, runnerLock, sessionFolder } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Proposal, proposeCheckout } from "../worktrees/choose.ts";
import { ownChecks, rehearse } from "./checks.ts";
import {
  abortWhenLate,
  type Runner,
  type RunOptions,
  type Shared,
  sleep,
  type Stopped,
} from "./context.ts";
import { followPlan } from "./fix/follow.ts";
import { findPlanFor, makePlan, readRequest, type Request } from "./new_plan.ts";
import { type Findings, planProblems, workspaceFindings } from "./preflight.ts";
import { Progress } from "./progress.ts";
import { notify, type PlanReport, type RunReport, saveReport } from "./report.ts";
import { type PlanResult, runPlan } from "./run_plan.ts";

/** A plan with its runner, and what the preflight found for it. */
interface Entrant extends Proposal {
  runner: Runner;
  state: PlanState;
  problems: string[];
}

function planReport(
  workspace: Workspace,
  { plan, phase, steps }: PlanState,
  options: RunOptions,
): PlanReport {
  const rows = steps.map(({ step, phase, reviews }) => ({
    id: step.id,
    state: phase,
    rounds: reviews.rounds,
  }));
  const own = Object.entries(plan.history.worktrees?.repos ?? {});
  return {
    id: plan.id,
    state: phase,
    closed: phase === "done",
    steps: rows,
    needs: [],
    facts: [],
    followUps: listFollowUps(plan.history),
    branches: Object.fromEntries(own.map(([repo, { branch }]) => [repo, branch])),
    worktree: findWorktreeFolder(workspace, plan),
    path: plan.master.path,
    carryOn: carryOnCommand(plan, options),
    pullRequests: [...plan.history.pullRequests.keys()],
  };
}

/** The command that runs the plan again within the same bounds. */
function carryOnCommand(plan: Plan, options: RunOptions): string {
  const { budget, hours, ship, draft, fix, watch } = options;
  const flags = [
    budget && `--budget ${budget}`,
    hours && `--hours ${hours}`,
    !fix && (draft ? "--draft" : ship && "--ship"),
    watch && "--watch",
  ];
  return [commandFor(plan, fix ? "plan:fix" : "plan:run"), ...flags.filter(Boolean)].join(" ");
}

async function preflight(runner: Runner, id: string): Promise<Entrant> {
  const { workspace, options } = runner;
  const state = await loadState(workspace, id);
  const problems = await planProblems(workspace, state);
  const propose = (): Promise<Proposal> => proposeCheckout(workspace, state.plan, options);
  const proposal = isOpen(state) && !problems.length && !options.fix
    ? await unlessFailed(propose, (cause) => problems.push(cause))
    : undefined;
  proposal?.notes.forEach(workspace.env.warn);
  return { runner, state, problems, notes: [], ...proposal };
}

/** Runs the plans at once. Those that work in the person's checkout take turns there. */
function runAll(entrants: Entrant[]): (PlanResult | Promise<PlanResult>)[] {
  const stop = (stopped: Stopped, texts: string[]): PlanResult => ({
    holds: texts.map((text) => ({ stopped, text })),
    facts: [],
  });
  const earlier: { plan: Plan; result: Promise<PlanResult> }[] = [];
  return entrants.map(({ runner, state, choice, problems }) => {
    const { plan } = state;
    const run = runner.options.fix || runner.options.watch ? followPlan : runPlan;
    if (problems.length) return stop("needs-human", problems);
    if ((choice ?? plan.history).worktrees) return run(runner, state, choice);
    const sharing = earlier.filter((other) =>
      planRepos(other.plan).some((repo) => planRepos(plan).includes(repo))
    );
    const runInTurn = async (before: typeof earlier): Promise<PlanResult> => {
      await Promise.all(before.map(({ result }) => result));
      // Its reviews would have to judge what the other plan left unfinished.
      for (const { plan: { id } } of sharing) {
        if (!isOpen(await loadState(runner.workspace, id))) continue;
        return stop("blocked", [`It was not started: ${id} is unfinished in the same repo.`]);
      }
      return run(runner, state, choice);
    };
    const result = runInTurn([...earlier]);
    earlier.push({ plan, result });
    return result;
  });
}

async function runLockedPlans(
  workspace: Workspace,
  runners: Map<string, Runner>,
  found: Findings,
  warnings: string[],
): Promise<RunReport> {
  const [{ progress, shared, options, isUnseen }] = runners.values();
  // A dry run of `plan:fix` goes as far as its findings.
  const dryRun = options.dryRun && !options.fix;
  const entrants: Entrant[] = [];
  for (const [id, runner] of runners) entrants.push(await preflight(runner, id));
  const checks = (isUnseen ? [] : entrants).flatMap(({ state }) =>
    ownChecks(state).map((check) => ({ plan: state.plan.id, ...check }))
  );
  if (checks.length) {
    progress.say(
      `${options.dryRun ? "A run" : "This run"} may run these checks, which an agent wrote:`,
    );
  }
  for (const { step, command } of checks) progress.say(`  ${step}: ${escapeControls(command)}`);
  const report: RunReport = {
    dryRun: options.dryRun,
    problems: [],
    warnings,
    checks,
    plans: entrants.map(({ state }) => planReport(workspace, state, options)),
    denied: shared.denied,
    cost: sumCosts(shared.spent),
  };
  if (dryRun && !found.problems.length) {
    for (
      const { runner, state, choice, problems } of entrants.filter(({ problems }) =>
        !problems.length
      )
    ) {
      await unlessFailed(
        () => rehearse(runner.workspace, state.plan, choice),
        (cause) => problems.push(cause),
      );
    }
  }
  if (dryRun || found.problems.length || entrants.every(({ problems }) => problems.length)) {
    const problems = [...found.problems, ...entrants.flatMap((each) => each.problems)];
    return { ...report, problems, ...problems.length && { stopped: "needs-human" } };
  }

  for (const { plan, command } of options.dryRun ? [] : checks) {
    await recordConsent(workspace, plan, [command]);
  }
  progress.footer = () =>
    ["", ...shared.standing.values(), costText(sumCosts(shared.spent))].join("  ");
  let ended = 0;
  const results = await Promise.all(
    runAll(entrants).map(async (running, at) => {
      const { holds, ...outcome } = await running;
      const after = await loadState(workspace, entrants[at].state.plan.id);
      const needs = holds.map(({ text }) => text);
      report.plans[at] = { ...planReport(workspace, after, options), ...outcome, needs };
      // Another plan's watch may go on for hours.
      if (options.watch && !options.dryRun && ++ended < entrants.length) {
        await notify(workspace, {
          ...report,
          plans: [report.plans[at]],
          stopped: holds[0]?.stopped,
        });
      }
      return holds;
    }),
  );
  const holds = results.flat();
  // What ended the whole run outranks what held up one step.
  report.stopped = (holds.find((hold) => hold === shared.halt) ??
    holds.find(({ stopped }) => stopped === "needs-human") ?? holds.at(0))?.stopped;
  report.cost = sumCosts(shared.spent);
  if (!options.dryRun) await saveReport(workspace, report);
  return report;
}

function refuseBadFlags(
  workspace: Workspace,
  named: string[],
  { all, here, base, request, issue, from, planOnly, ship }: RunOptions,
): void {
  if (!workspace.root) {
    throw new Refusal('Cannot run a plan outside a workspace. Run "vaultgate init" first.');
  }
  if (all && named.length) throw new Refusal("Give --all or name the plans, not both.");
  if ([request, issue, from, all || named[0]].filter((each) => each !== undefined).length > 1) {
    throw new Refusal("Give only one of --request, --issue, --from and the plans to run.");
  }
  if (planOnly && ship) throw new Refusal("Give --plan-only or --ship, not both.");
  if (here && base !== undefined) {
    throw new Refusal(
      "Give --here or --base, not both. With --here, a plan starts from what you have checked out.",
    );
  }
  const around = findWorkTree(workspace.env.cwd);
  if (
    here && around &&
    checkoutsOf(workspace).some(({ workTree }) =>
      workTree.commonDir === around.commonDir && workTree.root !== around.root
    )
  ) {
    throw new Refusal(
      `Cannot run with --here in "${around.root}": it is a linked worktree. Run it from the workspace, or without --here.`,
    );
  }
}

async function choosePlans(
  workspace: Workspace,
  named: string[],
  { all, fix }: RunOptions,
): Promise<string[]> {
  if (fix) return [await planToShip(workspace, named[0])];
  const ids = all ? await listOwnOpenPlans(workspace) : await Promise.all(
    (named.length ? named : [undefined]).map((each) => selectPlan(workspace, each)),
  );
  if (!ids.length) {
    throw new Refusal('You have no open plan. Start one with --request "WHAT YOU WANT".');
  }
  return [...new Set(ids)];
}

/** Makes the plan with a runner of its own, whose session then has no more use. */
async function planOnce(runner: Runner, request: Request): ReturnType<typeof makePlan> {
  try {
    return await makePlan(runner, request);
  } finally {
    remove(sessionFolder(runner.workspace, runner.workspace.env.session!));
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
  const stop = AbortSignal.any([interruption, abortWhenLate(options)]);
  supervisePrograms({ stop, seconds: found.config.run.idleMinutes * 60 });
  const asked = await readRequest(options, found.env);
  const begun = asked && await findPlanFor(found, asked);
  const request = begun ? undefined : asked;
  const ids = request ? [] : await choosePlans(found, begun ? [begun] : named, options);
  using progress = new Progress(found.env);
  const warnings: string[] = [];
  const warn = (message: string): void => {
    if (warnings.includes(message)) return;
    warnings.push(message);
    progress.say(`Warning: ${message}`);
  };
  const workspace = { ...found, env: { ...found.env, cwd: found.root!, warn } };
  const began = found.env.now().getTime();
  const findings = await workspaceFindings(workspace);
  // Looking at a pull request needs no client.
  if (options.fix && options.dryRun) findings.problems = [];
  findings.warnings.forEach(warn);
  if (!findings.problems.length) progress.say(findings.billing.text);
  const shared: Shared = {
    began,
    variables: findings.billing.variables,
    shares: new Map(),
    widths: new Map(ids.map((id) => [id, 1])),
    unreported: 0,
    spent: [],
    denied: [],
    standing: new Map(),
    jobs: new Set(),
    rateLimits: 0,
    resumeAt: 0,
  };
  const startRunner = (label: string, isUnseen = false): Runner => {
    const session = RUNNER_PREFIX + crypto.randomUUID();
    const own = { ...workspace, env: { ...workspace.env, session } };
    // The checks that a runner started stop when this lock is released.
    const alive = lockIfFree(runnerFolder(own, session))!;
    stop.addEventListener("abort", () => alive.unlockSync());
    return { workspace: own, options, progress, label, isUnseen, sleep: wait, stop, shared };
  };
  let isUnseen = false;
  if (request) {
    const made = options.dryRun || findings.problems.length
      ? undefined
      : await planOnce(startRunner(""), request);
    if (!made || !("id" in made)) {
      const problems = made ? [made.text] : findings.problems;
      const stopped = made?.stopped ?? (problems.length ? "needs-human" : undefined);
      const { dryRun } = options;
      const report = {
        stopped,
        dryRun,
        problems,
        warnings,
        checks: [],
        plans: [],
        denied: shared.denied,
        cost: sumCosts(shared.spent),
      };
      if (!dryRun) await notify(workspace, report);
      return report;
    }
    ids.push(made.id);
    isUnseen = !made.isSeen;
  }
  const runners = new Map<string, Runner>();
  // The kernel releases the locks if the runner is killed.
  using locks = new DisposableStack();
  for (const id of ids) {
    if (!locks.use(lockIfFree(runnerLock(workspace, id)))) {
      if (!options.all) throw new Refusal(`Cannot run ${id}: another plan:run is at work on it.`);
      warn(`${id} is left out: another plan:run is at work on it.`);
      continue;
    }
    runners.set(id, startRunner(ids.length > 1 ? `${id}: ` : "", isUnseen));
  }
  if (!runners.size) throw new Refusal("Every open plan of yours has a plan:run at work on it.");
  const report = await runLockedPlans(workspace, runners, findings, warnings);
  for (const { id, closed } of report.plans) {
    const session = runners.get(id)!.workspace.env.session!;
    describeLostWork(workspace, session).forEach(warn);
    // An open plan still needs to know what its agents edited.
    if (closed || !readSession(workspace, session).runs.length) {
      remove(sessionFolder(workspace, session));
    }
  }
  if (!options.dryRun) await notify(workspace, report);
  return report;
}
