// A plan's state and its next action: a pure function of its notes and its ledger.
import type { Dispatch } from "../../ledger/events.ts";
import { isApart, noteHistory } from "../../ledger/history.ts";
import { type FinalReview, finalReviewOf } from "./final_review.ts";
import { type Obstacle, obstaclesIn, runInTheWay, sharedRepos } from "./order.ts";
import type { Plan, PlanNote, Step } from "./plan.ts";
import { type ReviewState, reviewStateOf } from "./review_state.ts";

type PlanPhase =
  | "draft"
  | "changes-requested"
  | "active"
  | "blocked"
  | "needs-human"
  | "done"
  | "abandoned";

export type StepPhase =
  | "pending"
  | "running"
  | "in-review"
  | "changes-requested"
  | "needs-human"
  | "approved"
  | "skipped";

export type Next =
  | { do: "repair"; problem: string }
  | { do: "fix"; problem: string; note: PlanNote }
  | { do: "wait"; run: Dispatch; note: PlanNote }
  | { do: "ask"; note: PlanNote; rounds: number; final?: true }
  | { do: "revise" }
  | { do: "review"; note: PlanNote; changed: boolean }
  | { do: "write" | "execute" | "merge"; note: Step }
  | { do: "close" }
  | { do: "nothing" };

export interface StepState {
  step: Step;
  reviews: ReviewState;
  phase: StepPhase;
  /** The reason that its executor gave after `BLOCKED:`. It is cleared when work starts again. */
  blocker?: string;
  /** The step that it must wait for. */
  obstacle?: Obstacle;
}

export interface PlanState {
  plan: Plan;
  phase: PlanPhase;
  master: ReviewState;
  final: FinalReview;
  steps: StepState[];
  /** The steps that are neither approved nor skipped, or that must still be merged, in order. */
  left: StepState[];
  /** Whether the master plan and all steps are approved or skipped, with no agent running. */
  met: boolean;
  /** Whether it is still as `plan:quick` wrote it, so that its step needs no executor. */
  quick: boolean;
  /** The agents at work. */
  runs: Dispatch[];
  /** The dispatches that can be made now, all together. Each is `execute` or `review`. */
  ready: Next[];
  /** Why the whole plan cannot go on. */
  blocker?: string;
  /** Whether the person has paused the plan. No hook then asks the orchestrator to continue. */
  paused?: boolean;
  /** The action to show first. */
  next: Next;
}

function stepPhase(reviews: ReviewState, quick: boolean): StepPhase {
  if (reviews.skipped) return "skipped";
  if (reviews.running) return reviews.running.role === "executor" ? "running" : "in-review";
  if (reviews.approved) return "approved";
  if (reviews.capped) return "needs-human";
  if (reviews.fresh || reviews.approval) return "in-review";
  if (reviews.rejected) return "changes-requested";
  return quick ? "in-review" : "pending";
}

function nextForMaster(plan: Plan, master: ReviewState): Next | undefined {
  const note = plan.master;
  const broken = [note, ...master.approved ? [] : plan.steps].find((each) => each.problems.length);
  if (master.capped) return { do: "ask", note, rounds: master.rounds };
  if (broken) return { do: "fix", note: broken, problem: broken.problems[0] };
  if (master.approved) return;
  if (master.rejections.some(({ judged }) => judged.plan === note.hash.plan)) {
    return { do: "revise" };
  }
  return { do: "review", note, changed: master.approval !== undefined };
}

function nextForStep({ step, reviews, phase }: StepState): Next {
  if (phase === "needs-human") return { do: "ask", note: step, rounds: reviews.rounds };
  if (phase === "approved") return { do: "merge", note: step };
  if (!step.exists) return { do: "write", note: step };
  if (step.problems.length) return { do: "fix", note: step, problem: step.problems[0] };
  if (phase !== "in-review") return { do: "execute", note: step };
  return { do: "review", note: step, changed: reviews.approval !== undefined };
}

function waitFor(plan: Plan, run: Dispatch | undefined): Next | undefined {
  return run &&
    { do: "wait", run, note: plan.steps.find(({ key }) => key === run.note) ?? plan.master };
}

/** The unfinished steps that wait for no other step, and for no agent. */
export function freeSteps(
  { plan, left, runs }: Pick<PlanState, "plan" | "left" | "runs">,
): StepState[] {
  return left.filter(({ step, obstacle }) => !obstacle && !runInTheWay(plan, runs, step.key));
}

/** Selects the actions that dispatch an agent, at most one for each repo. */
function selectDispatches(plan: Plan, actions: Next[]): Next[] {
  const taken: string[] = [];
  return actions.filter((action) => {
    if (action.do !== "execute" && action.do !== "review") return false;
    const { key } = action.note;
    const repos = sharedRepos(plan, key, plan.steps.find((step) => step.key === key)?.repos);
    if (repos.some((repo) => taken.includes(repo))) return false;
    taken.push(...repos);
    return true;
  });
}

function openPhase(next: Next, master: ReviewState, blocker: string | undefined): PlanPhase {
  if (next.do === "repair" || next.do === "ask") return "needs-human";
  if (blocker !== undefined) return "blocked";
  if (master.approved) return "active";
  return master.rejected ? "changes-requested" : "draft";
}

/** Computes the state that every gate uses. */
export function stateOf(plan: Plan, approvals = plan.rules.approvals): PlanState {
  const { history } = plan;
  const rules = { ...plan.rules, approvals };
  const master = reviewStateOf(plan.master, history, rules);
  const quick = master.approved && history.quick;
  const steps = plan.steps.map((step): StepState => {
    const reviews = reviewStateOf(step, history, rules);
    return { step, reviews, phase: stepPhase(reviews, quick) };
  });
  const left = steps.filter(({ step, phase }) =>
    phase === "approved" ? isApart(history, step.key) : phase !== "skipped"
  );
  const obstacles = obstaclesIn(plan, left.map(({ step }) => step));
  for (const each of steps) each.obstacle = obstacles.get(each.step.key);
  for (const each of left) each.blocker = noteHistory(history, each.step.key).blocker;
  const runs = history.running;
  const final = finalReviewOf(history, rules);
  const stepsDone = !plan.damage && !plan.master.problems.length && master.approved && !left.length;
  const met = stepsDone && !runs.length && !final.capped;
  const base = { plan, master, final, steps, left, met, quick, runs, ready: [] };

  const { ending, blocker: declared, paused } = history;
  if (ending === "abandoned") return { ...base, phase: "abandoned", next: { do: "nothing" } };
  if (ending === "closed" && stepsDone) return { ...base, phase: "done", next: { do: "nothing" } };

  const free = freeSteps(base);
  const workable = free.filter(({ phase, blocker }) =>
    phase !== "needs-human" && blocker === undefined
  );
  const wholePlan: Next | undefined = final.capped
    ? { do: "ask", note: plan.master, rounds: final.rounds, final: true }
    : nextForMaster(plan, master);
  let actions: Next[];
  if (plan.damage) actions = [{ do: "repair", problem: plan.damage }];
  else if (wholePlan) actions = runs.length ? [] : [wholePlan];
  else actions = workable.map(nextForStep);
  const ready = selectDispatches(plan, actions);
  const halted = free.find(({ phase }) => phase === "needs-human") ?? free.at(0);
  const next = ready.at(0) ?? actions.at(0) ?? waitFor(plan, runs.at(0)) ??
    (halted ? nextForStep(halted) : { do: "close" });

  const stuck = workable.length || runs.length ? [] : free;
  const blocker = declared ?? stuck.find(({ blocker }) => blocker !== undefined)?.blocker;
  return {
    ...base,
    phase: openPhase(next, master, blocker),
    ready: declared !== undefined || paused ? [] : ready,
    blocker,
    paused,
    next,
  };
}

/** Describes the master plan's review with the phases that are used for steps. */
export function masterPhase({ master }: PlanState): StepPhase {
  if (master.approved) return "approved";
  if (master.running) return "in-review";
  if (master.capped) return "needs-human";
  return master.rejected ? "changes-requested" : "pending";
}

export function isOpen({ phase }: PlanState): boolean {
  return phase !== "done" && phase !== "abandoned";
}

/** The dispatch of a run that is still at work. */
export function dispatchOf({ runs }: PlanState, id: string): Dispatch | undefined {
  return runs.find(({ run }) => run === id);
}

/** Returns the step of the next action, or else the first unfinished step. */
export function currentStep({ left, next }: PlanState): StepState | undefined {
  return left.find(({ step }) => "note" in next && next.note === step) ?? left.at(0);
}

export function stepStateOf({ steps }: PlanState, key: string): StepState | undefined {
  return steps.find(({ step }) => step.key === key);
}

export function reviewStateFor(state: PlanState, note: PlanNote): ReviewState {
  return stepStateOf(state, note.key)?.reviews ?? state.master;
}

/** Whether a reviewer that is dispatched on the master plan now does the final review. */
export function isFinalReviewDue({ master, left }: PlanState): boolean {
  return master.approved && !left.length;
}
