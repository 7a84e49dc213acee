// Runs one plan until it closes or is stuck, by doing whatever its state says comes next.
import { unlessFailed, warnOnFailure } from "../base/errors.ts";
import { clip, oneLine, someOf, splitLines } from "../base/text.ts";
import { changedNames } from "../evidence/coverage/compare.ts";
import { findPendingChanges } from "../evidence/coverage/pending.ts";
import type { CheckoutChoice } from "../ledger/events.ts";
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
import { topOf } from "../plans/store/worktree_paths.ts";
import { commitClosedNotes } from "../shipping/notes.ts";
import { findFilesToReview } from "../shipping/readiness.ts";
import { listNeeds } from "../views/needs.ts";
import { closePlan } from "../workflow/lifecycle/closing.ts";
import { askSecondOpinion, needsSecondOpinion } from "../workflow/runs/second_opinion.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { proposeCheckout, recordCheckout } from "../worktrees/choose.ts";
import { concludeMerges } from "../worktrees/merges.ts";
import { undoExecutorCommits } from "../worktrees/own_commits.ts";
import { prepareWorktrees, restoreWorktrees } from "../worktrees/prepare.ts";
import { canMerge, mergeStep, needsOwnWorktrees, separateStep } from "../worktrees/steps.ts";
import { type Assignment, runAgent } from "./agent.ts";
import { attempt, TRIES, waitForRateLimit } from "./attempts.ts";
import type { Hold } from "./bounds.ts";
import { checkBase, checkForReview, unagreedCheck } from "./checks.ts";
import { copyClientFiles } from "./client_setup.ts";
import { commitApproved, listUncommittedSteps } from "./commits.ts";
import type { Runner } from "./context.ts";
import { STOPPED } from "./endings.ts";
import { needsPlanner, revisePlan } from "./planner.ts";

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

/** Records the choice of a checkout, makes it ready, and tries its checks. Nothing is spent until that works. */
export async function preparePlan(
  { workspace, progress, label }: Runner,
  id: string,
  choice?: CheckoutChoice,
): Promise<void> {
  if (choice) await recordCheckout(workspace, await loadPlan(workspace, id), choice);
  const plan = await loadPlan(workspace, id);
  using line = plan.history.worktrees && progress.begin(`${label}setting up its worktrees`);
  await concludeMerges(workspace, plan);
  await prepareWorktrees(workspace, plan);
  await checkBase(workspace, plan);
  line?.end(topOf(workspace, plan));
}

/** Brings the checkout to the state in which an agent should find it. */
async function prepareJob(workspace: Workspace, plan: Plan, step?: Step): Promise<void> {
  if (step) await undoExecutorCommits(workspace, plan, step);
  await prepareWorktrees(workspace, plan, step?.repos);
  copyClientFiles(workspace, plan);
}

export class Drive {
  private readonly workspace: Workspace;
  /** Each map is keyed by note. */
  private readonly working = new Map<string, Promise<void>>();
  private readonly held = new Map<string, Hold>();
  /** The approvals that a commit was tried for. */
  private readonly committed = new Set<string>();
  /** The final reviews since an executor last ran. */
  private finalReviews = 0;
  /** How far the plan had come when it was last saved. */
  private saved = "";

  constructor(private readonly runner: Runner, private readonly id: string) {
    this.workspace = runner.workspace;
  }

  /** Gives the reasons why the plan stopped. There are none if it closed. */
  async run(): Promise<Hold[]> {
    const { runner, workspace, id } = this;
    const { bounds, options, progress } = runner;
    try {
      for (;;) {
        // Copy the jobs before reading the state, since a job that ends in between is not yet
        // reflected in it.
        const busy = new Map(this.working);
        const state = await this.settleApproved();
        const { plan, steps, left, master } = state;
        await this.save(state);
        progress.standing.set(id, `${id} ${steps.length - left.length}/${steps.length}`);
        const isParallel = master.approved && hasOrder(plan);
        bounds.widths.set(id, isParallel ? Math.max(1, freeSteps(state).length) : 1);
        if (options.planOnly && master.approved && !busy.size) return [];
        const { questions } = plan.history;
        const jobs = (await this.dueJobs(state, busy)).filter(({ note }) =>
          !busy.has(note) && !this.held.has(note) && !questions.has(note) && !questions.has(MASTER)
        );
        const mayStart = jobs.length > 0 && !bounds.findHalt();
        if (mayStart && !bounds.isRateLimited) {
          if (bounds.jobs.size < options.jobs) await this.start(state, jobs[0]);
          else await Promise.race([...bounds.jobs, ...busy.values()]);
        } else if (busy.size) await Promise.race(busy.values());
        else if (mayStart) await waitForRateLimit(runner);
        else if (!state.met || jobs.length || this.held.size || state.paused) {
          return this.holdsOf(state, jobs.length > 0);
        } else if (bounds.stop.aborted) return bounds.stopHolds;
        else if (needsSecondOpinion(workspace, state)) {
          await this.holdIfStuck(FINAL, () => this.askSecondOpinion(state));
        } else {
          if (isOpen(state)) await this.close();
          return [];
        }
      }
    } finally {
      bounds.widths.delete(id);
      await Promise.allSettled(this.working.values());
    }
  }

  private async save({ master, left }: PlanState): Promise<void> {
    const progress = `${master.approved} ${left.length}`;
    if (progress !== this.saved) await this.runner.options.save?.(this.workspace, this.id);
    this.saved = progress;
  }

  /** Holds the note up if the action fails, or gives a hold. */
  private async holdIfStuck(note: string, action: () => Promise<Hold[]>): Promise<void> {
    const [hold] = await this.runner.bounds.holdOnFailure("blocked", action);
    if (hold) this.held.set(note, hold);
  }

  private async close(): Promise<void> {
    const { workspace, id } = this;
    const { state, facts } = await closePlan(workspace, id, "Carried out by `plan:run`.");
    this.runner.facts = facts;
    const lead = `${id} is closed, and its notes are not committed.`;
    await warnOnFailure(workspace.env, lead, () => commitClosedNotes(workspace, state.plan));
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
      this.held.set(MASTER, { stopped: "blocked", text });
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
      if (!isOpen(state) || this.runner.bounds.stop.aborted) return state;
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
        await unlessFailed(() => mergeStep(workspace, plan, unmerged), (cause) => {
          const text = `${unmerged.id} is approved, and not merged. ${cause}`;
          this.held.set(unmerged.key, { stopped: "blocked", text });
        });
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
    const { jobs } = this.runner.bounds;
    const step = stepStateOf(state, job.note)?.step;
    const placed = step && this.runsApart(state, step)
      ? separateStep(this.workspace, state.plan, step)
      : Promise.resolve(state);
    const work = async (): Promise<Hold[]> =>
      job.role === "planner" ? this.revise(state) : this.work(await placed, job);
    const working = this.holdIfStuck(job.note, work);
    // A job that meets a bug frees its place, and stays in `this.working` for `run` to throw.
    const ended = Promise.allSettled([working]).then(() => void jobs.delete(ended));
    jobs.add(ended);
    const forget = (): void => void this.working.delete(job.note);
    this.working.set(job.note, ended.then(() => working).then(forget));
    await Promise.allSettled([placed]);
  }

  private async work(state: PlanState, job: Assignment): Promise<Hold[]> {
    const { workspace, runner, id } = this;
    const plan = planForStep(state.plan, job.note);
    const name = nameOf(state, job);
    const isExecutor = job.role === "executor";
    const { returned } = noteHistory(plan.history, job.note);
    if (returned && isExecutor) {
      const reason = clip(splitLines(returned)[0], 300);
      runner.progress.say(`${runner.label}${name} goes back to an executor. ${reason}`);
    }
    const step = stepStateOf(state, job.note)?.step;
    const isAboutCode = step !== undefined || isFinalReviewDue(state);
    const unagreed = isAboutCode && unagreedCheck(workspace, plan, step);
    if (unagreed) {
      const check = `The check \`${oneLine(unagreed)}\` of ${name}`;
      const text = `${check} appeared after the run began. Run again to allow it.`;
      return [{ stopped: "needs-human", text }];
    }
    return await attempt(runner, `${job.role} on ${name}`, async (line) => {
      line.show("preparing");
      await prepareJob(workspace, plan, step);
      if (isAboutCode && !isExecutor) await checkForReview(workspace, plan, step);
      if (runner.bounds.stop.aborted) return { ending: STOPPED };
      const ending = await runAgent(runner, plan, job, line);
      const after = await loadState(workspace, id);
      if (step && isExecutor) {
        await undoExecutorCommits(workspace, planForStep(after.plan, step.key), step);
      }
      if (ending.how !== "answered") return { ending };
      const result = resultOf(after, plan.history.ends.length, job);
      if (result && isExecutor) this.finalReviews = 0;
      else if (result && isAboutCode && !step) this.finalReviews++;
      return { ending, result };
    });
  }

  /** Has the planner revise the plan, and makes worktrees for any repos that it adds. */
  private async revise(state: PlanState): Promise<Hold[]> {
    const { workspace, runner, id } = this;
    await prepareJob(workspace, state.plan);
    const holds = await attempt(runner, "planner", (line) => revisePlan(runner, state, line));
    const plan = await loadPlan(workspace, id);
    if (planRepos(plan).some((repo) => !planRepos(state.plan).includes(repo))) {
      await preparePlan(runner, id, await proposeCheckout(workspace, plan, runner.options));
    }
    return holds;
  }

  private async askSecondOpinion(state: PlanState): Promise<Hold[]> {
    const { workspace, bounds, progress, label } = this.runner;
    const halt = bounds.findHalt();
    if (halt) return [halt];
    using line = progress.begin(`${label}second opinion`);
    await restoreWorktrees(workspace, state.plan);
    const { final } = await askSecondOpinion(workspace, state);
    line.end(final.seconded ? "approved" : "changes requested");
    return [];
  }

  /** Lists why the plan stopped. `halted` says that jobs were due and were not allowed to start. */
  private holdsOf(state: PlanState, halted: boolean): Hold[] {
    // A plan that waits for its planner needs the person only if something stopped the planner.
    const needs = needsPlanner(state) && !state.plan.history.questions.size && !state.paused
      ? []
      : listNeeds(state);
    const holds = new Set<Hold>([...needs, ...this.held.values()]);
    const { halt } = this.runner.bounds;
    if (halted && halt) holds.add(halt);
    return holds.size ? [...holds] : [{ stopped: "blocked", text: nextAdvice(state) }];
  }
}
