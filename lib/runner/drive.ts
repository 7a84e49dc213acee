// Runs one plan until it closes or is stuck, by doing whatever its state says comes next.
import { explain, isExpected, unlessFailed, warnOnFailure } from "../base/errors.ts";
import { clip, oneLine, someOf, splitLines } from "../base/text.ts";
import { changedNames } from "../evidence/coverage/compare.ts";
import { findPendingChanges } from "../evidence/coverage/pending.ts";
import type { Role } from "../ledger/events.ts";
import { noteHistory } from "../ledger/history.ts";
import { FINAL, MASTER } from "../plans/notes/files.ts";
import { nextAdvice } from "../plans/state/advice.ts";
import { hasOrder } from "../plans/state/order.ts";
import { fileOf, type Plan, planForStep, planRepos, type Step } from "../plans/state/plan.ts";
import {
  freeSteps,
  isFinalReviewDue,
  isOpen,
  type Next,
  type PlanState,
  stepStateOf,
} from "../plans/state/state.ts";
import { loadPlan, loadState } from "../plans/store/load.ts";
import { commitClosedNotes } from "../shipping/notes.ts";
import { findFilesToReview } from "../shipping/readiness.ts";
import { closePlan } from "../workflow/lifecycle/closing.ts";
import { askSecondOpinion, needsSecondOpinion } from "../workflow/runs/second_opinion.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { undoExecutorCommits } from "../worktrees/own_commits.ts";
import { prepareWorktrees, restoreWorktrees } from "../worktrees/prepare.ts";
import { canMerge, mergeStep, needsOwnWorktrees, separateStep } from "../worktrees/steps.ts";
import { type Assignment, runAgent } from "./agent.ts";
import { checkBase, claimCheckFiles, runMissingChecks, unagreedCheck } from "./checks.ts";
import { copyClientFiles } from "./client_setup.ts";
import { commitApproved, listUncommittedSteps } from "./commits.ts";
import { haltOf, type Hold, type Runner, type Stopped } from "./context.ts";
import type { Ending } from "./endings.ts";
import { needsPlanner, revisePlan } from "./planner.ts";
import { causeOf, isLimited, Retries, TRIES, waitForRateLimit } from "./retries.ts";
import { listNeeds } from "../views/needs.ts";
import { proposeCheckout, recordCheckout } from "../worktrees/choose.ts";

export interface PlanOutcome {
  /** Why the plan stopped. It is empty if the plan closed. */
  holds: Hold[];
  /** What the plan's summary lists as undone or unreviewed. */
  facts: string[];
}

/** The planner's job is on the master plan too. */
type Job = Assignment | { role: "planner"; note: typeof MASTER };

function jobOf(action: Next): Assignment[] {
  if (action.do !== "execute" && action.do !== "review") return [];
  return [{ role: action.do === "execute" ? "executor" : "reviewer", note: action.note.key }];
}

function nameOf(state: PlanState, { note }: Job): string {
  if (note !== MASTER) return fileOf(state.plan, note).id;
  return isFinalReviewDue(state) ? "the final review" : "the master plan";
}

/** What the agent's receipt says, or `undefined` if it got the plan no further. */
function resultOf(
  { plan: { history } }: PlanState,
  since: number,
  { note }: Assignment,
): string | undefined {
  const last = history.ends.slice(since).findLast((entry) =>
    (entry.note === FINAL ? MASTER : entry.note) === note
  );
  if (last?.kind === "report") {
    if (last.question) return "has a question";
    return last.blocked === undefined ? "done" : `blocked: ${clip(last.blocked, 200)}`;
  }
  // A final approval that is withheld for a missing check costs no round. It counts as a failed
  // try, so that it cannot repeat for ever.
  if (last?.kind !== "review" || (last.note === FINAL && last.withheld && !last.added)) return;
  return {
    approved: "approved",
    changes: last.withheld ? "approval withheld" : "changes requested",
    unclear: "no clear verdict",
  }[last.verdict];
}

export class Drive {
  /** Each map is keyed by note.  */
  private readonly working = new Map<string, Promise<void>>();
  private readonly held = new Map<string, Hold>();
  private readonly retries: Retries;
  /** The approvals that a commit was tried for. */
  private readonly committed = new Set<string>();
  /** The final reviews since an executor last ran. */
  private finalReviews = 0;
  /** How far the plan had come when it was last saved. */
  private saved = "";

  constructor(private readonly runner: Runner, private readonly id: string) {
    this.retries = new Retries(runner);
  }

  private get workspace(): Workspace {
    return this.runner.workspace;
  }

  async run(): Promise<PlanOutcome> {
    const { shared, options } = this.runner;
    try {
      for (;;) {
        // Copy the jobs before reading the state, since a job that ends in between is not yet
        // reflected in it.
        const busy = new Map(this.working);
        const state = await this.settleApproved();
        await this.save(state);
        shared.standing.set(
          this.id,
          `${this.id} ${state.steps.length - state.left.length}/${state.steps.length}`,
        );
        const isParallel = state.master.approved && hasOrder(state.plan);
        shared.widths.set(this.id, isParallel ? Math.max(1, freeSteps(state).length) : 1);
        const { questions } = state.plan.history;
        if (options.planOnly && state.master.approved && !busy.size) {
          return { holds: [], facts: [] };
        }
        const jobs = (await this.dueJobs(state, busy)).filter(({ note }) =>
          !busy.has(note) && !this.held.has(note) && !questions.has(note) && !questions.has(MASTER)
        );
        const mayStart = jobs.length > 0 && !haltOf(this.runner);
        if (mayStart && !isLimited(this.runner)) {
          if (shared.jobs.size < options.jobs) await this.start(state, jobs[0]);
          else await Promise.race([...shared.jobs, ...busy.values()]);
        } else if (busy.size) await Promise.race(busy.values());
        else if (mayStart) await waitForRateLimit(this.runner);
        else if (!state.met || jobs.length || this.held.size || state.paused) {
          return { holds: this.holdsOf(state, jobs.length > 0), facts: [] };
        } else if (this.runner.stop.aborted) return { holds: [haltOf(this.runner)!], facts: [] };
        else if (needsSecondOpinion(this.workspace, state)) await this.secondOpinion(state);
        else return { holds: [], facts: isOpen(state) ? await this.close() : [] };
      }
    } finally {
      shared.widths.delete(this.id);
      await Promise.allSettled(this.working.values());
    }
  }

  private async save({ master, left }: PlanState): Promise<void> {
    const progress = `${master.approved} ${left.length}`;
    if (progress !== this.saved) await this.runner.options.save?.(this.workspace, this.id);
    this.saved = progress;
  }

  private hold(note: string, stopped: Stopped, text: string): void {
    this.held.set(note, { stopped, text });
  }

  private async close(): Promise<string[]> {
    const { workspace } = this;
    const { state, facts } = await closePlan(workspace, this.id, "Carried out by `plan:run`.");
    await warnOnFailure(
      workspace.env,
      `${this.id} is closed, and its notes are not committed.`,
      () => commitClosedNotes(workspace, state.plan),
    );
    return facts;
  }

  private async dueJobs(state: PlanState, busy: Map<string, unknown>): Promise<Job[]> {
    // The plan is in flux until its planner has finished.
    if (busy.has(MASTER) && !state.met) return [];
    if (needsPlanner(state) && !state.paused) return [{ role: "planner", note: MASTER }];
    if (!state.met) {
      const isReady = state.ready.length > 0 && state.master.approved;
      const beside = freeSteps(state).filter(({ step }) =>
        isReady && step.exists && !step.problems.length && this.runsApart(state, step)
      );
      const more = beside.map(({ step }): Next => ({ do: "execute", note: step }));
      return [...state.ready, ...more].flatMap(jobOf);
    }
    if (busy.size || state.paused) return [];
    // A closed plan is driven only to be shipped.
    const changed = isOpen(state)
      ? changedNames((await findPendingChanges(this.workspace, state)).comparisons)
      : await findFilesToReview(this.workspace, state);
    if (changed.length && this.finalReviews >= TRIES) {
      const files = someOf(changed, 8);
      const text = `Something keeps changing the code after each final review: ${files}.`;
      this.hold(MASTER, "blocked", text);
    }
    const isDue = !state.final.approved || changed.length > 0;
    return isDue ? [{ role: "reviewer", note: MASTER }] : [];
  }

  /** Merges and commits each approved step, and gives the state after that. */
  private async settleApproved(): Promise<PlanState> {
    const { workspace } = this;
    for (;;) {
      const state = await loadState(workspace, this.id);
      const { plan } = state;
      if (!isOpen(state) || this.runner.stop.aborted) return state;
      const approvalOf = ({ key }: Step): string =>
        `${key} ${noteHistory(plan.history, key).entries.length}`;
      const uncommitted = listUncommittedSteps(state).find((step) =>
        !this.committed.has(approvalOf(step))
      );
      const unmerged = state.left.find(({ step, phase }) =>
        phase === "approved" && !this.held.has(step.key) && canMerge(state, step)
      )?.step;
      if (uncommitted) {
        this.committed.add(approvalOf(uncommitted));
        await commitApproved(workspace, state, uncommitted);
      } else if (unmerged) {
        const hold = (cause: string): void =>
          this.hold(
            unmerged.key,
            "blocked",
            `${unmerged.id} is approved, and not merged. ${cause}`,
          );
        await unlessFailed(() => mergeStep(workspace, plan, unmerged), hold);
      } else return state;
    }
  }

  /** Whether the step is to get worktrees of its own. They would lack approved work that is not committed. */
  private runsApart(state: PlanState, step: Step): boolean {
    return this.runner.options.jobs > 1 && needsOwnWorktrees(state, step) &&
      !listUncommittedSteps(state).length;
  }

  /** Starts a job. It returns once the ledger shows where the job works. */
  private async start(state: PlanState, job: Job): Promise<void> {
    const { jobs } = this.runner.shared;
    const step = stepStateOf(state, job.note)?.step;
    const placed = step && this.runsApart(state, step)
      ? separateStep(this.workspace, state.plan, step)
      : Promise.resolve(state);
    const working = placed.then(
      (now) => job.role === "planner" ? this.revise(now) : this.work(now, job),
      (error) => {
        if (!isExpected(error)) throw error;
        this.hold(job.note, "blocked", explain(error));
      },
    );
    const ended = working.catch(() => {}).finally(() => jobs.delete(ended));
    jobs.add(ended);
    this.working.set(
      job.note,
      working.then(() => ended).then(() => void this.working.delete(job.note)),
    );
    await placed.catch(() => {});
  }

  private async work(state: PlanState, job: Assignment): Promise<void> {
    const { workspace, runner } = this;
    const plan = planForStep(state.plan, job.note);
    const name = nameOf(state, job);
    const { returned } = noteHistory(plan.history, job.note);
    if (returned && job.role === "executor") {
      runner.progress.say(
        `${runner.label}${name} goes back to an executor. ${clip(splitLines(returned)[0], 300)}`,
      );
    }
    const step = stepStateOf(state, job.note)?.step;
    const judgesCode = step !== undefined || isFinalReviewDue(state);
    const unagreed = judgesCode && unagreedCheck(workspace, plan, step);
    if (unagreed) {
      const check = `The check \`${oneLine(unagreed)}\` of ${name}`;
      const text = `${check} appeared after the run began. Run again to allow it.`;
      return this.hold(job.note, "needs-human", text);
    }
    using line = runner.progress.begin(`${runner.label}${job.role} on ${name}`);
    const ending = await unlessFailed(async () => {
      line.show("preparing");
      await prepareJob(workspace, plan, job.role, step, judgesCode);
      if (runner.stop.aborted) return;
      const ending = await runAgent(runner, plan, job, line);
      if (step && job.role === "executor") {
        await undoExecutorCommits(
          workspace,
          planForStep(await loadPlan(workspace, plan.id), step.key),
          step,
        );
      }
      return ending;
    }, (cause) => runner.stop.aborted || this.hold(job.note, "blocked", cause));
    if (!ending) return line.end("stopped");
    const result = ending.how === "answered" &&
      resultOf(await loadState(workspace, this.id), plan.history.ends.length, job);
    if (result && job.role === "executor") this.finalReviews = 0;
    else if (result && judgesCode && !step) this.finalReviews++;
    line.end(result || causeOf(ending));
    await this.settle(job.note, `${job.role} on ${name}`, ending, Boolean(result));
  }

  private async settle(
    note: string,
    who: string,
    ending: Ending,
    gotFurther: boolean,
  ): Promise<void> {
    if (gotFurther) return this.retries.recordSuccess(note);
    const hold = await this.retries.recordFailure(note, who, ending);
    if (hold) this.held.set(note, hold);
  }

  /** Has the planner revise the plan, and makes worktrees for any repos that it adds. */
  private async revise(state: PlanState): Promise<void> {
    const { workspace, runner, id } = this;
    using line = runner.progress.begin(`${runner.label}planner`);
    await unlessFailed(async () => {
      await prepareJob(workspace, state.plan, "reviewer", undefined, false);
      const { ending, result } = await revisePlan(runner, state, line);
      line.end(result ?? causeOf(ending));
      await this.settle(MASTER, "planner", ending, result !== undefined);
      const plan = await loadPlan(workspace, id);
      if (planRepos(plan).every((repo) => planRepos(state.plan).includes(repo))) return;
      const { choice } = await proposeCheckout(workspace, plan, runner.options);
      if (choice) await recordCheckout(workspace, plan, choice);
      const placed = await loadPlan(workspace, id);
      await prepareWorktrees(workspace, placed);
      await checkBase(workspace, placed);
    }, (cause) => runner.stop.aborted || this.hold(MASTER, "blocked", cause));
  }

  private async secondOpinion(state: PlanState): Promise<void> {
    const halt = haltOf(this.runner);
    if (halt) {
      this.held.set(FINAL, halt);
      return;
    }
    using line = this.runner.progress.begin(`${this.runner.label}second opinion`);
    const after = await unlessFailed(
      async () => {
        await restoreWorktrees(this.workspace, state.plan);
        return askSecondOpinion(this.workspace, state);
      },
      (text) => this.hold(FINAL, "blocked", text),
    );
    line.end(!after ? "failed" : after.final.seconded ? "approved" : "changes requested");
  }

  /** Lists why the plan stopped. `halted` says that jobs were due and were not allowed to start. */
  private holdsOf(state: PlanState, halted: boolean): Hold[] {
    // A plan that waits for its planner needs the person only if something stopped the planner.
    const needs = needsPlanner(state) && !state.plan.history.questions.size && !state.paused
      ? []
      : listNeeds(state);
    const holds = [...needs, ...this.held.values()];
    if (halted && this.runner.shared.halt) holds.push(this.runner.shared.halt);
    return holds.length ? holds : [{ stopped: "blocked", text: nextAdvice(state) }];
  }
}

/** Brings the checkout and its checks to the state in which an agent should find them. */
async function prepareJob(
  workspace: Workspace,
  plan: Plan,
  role: Role,
  step: Step | undefined,
  judgesCode: boolean,
): Promise<void> {
  if (step) await undoExecutorCommits(workspace, plan, step);
  await prepareWorktrees(workspace, plan, step?.repos);
  copyClientFiles(workspace, plan);
  if (role !== "reviewer" || !judgesCode) return;
  await runMissingChecks(workspace, plan, step);
  if (await claimCheckFiles(workspace, plan, step)) await runMissingChecks(workspace, plan, step);
}
