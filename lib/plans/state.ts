// A plan's state and its next action: a pure function of its notes and its ledger.
import { type FinalReview, finalReviewOf } from "./final_review.ts";
import { type Dispatch, endingOf, type Entry, runningIn } from "./ledger.ts";
import { isPaused } from "./pause.ts";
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
  | { do: "write" | "execute"; note: Step }
  | { do: "close" }
  | { do: "nothing" };

export interface StepState {
  step: Step;
  reviews: ReviewState;
  phase: StepPhase;
}

export interface PlanState {
  plan: Plan;
  phase: PlanPhase;
  master: ReviewState;
  final: FinalReview;
  steps: StepState[];
  /** The steps that are neither approved nor skipped, in order. */
  left: StepState[];
  /** Whether both gates are met. */
  met: boolean;
  running?: Dispatch;
  blocker?: string;
  /** Whether the person has set the open plan aside, so that nothing should urge it on. */
  paused?: boolean;
  next: Next;
}

function stepPhase(reviews: ReviewState): StepPhase {
  if (reviews.skipped) return "skipped";
  if (reviews.running) return reviews.running.role === "executor" ? "running" : "in-review";
  if (reviews.approved) return "approved";
  if (reviews.capped) return "needs-human";
  if (reviews.fresh || reviews.approval) return "in-review";
  return reviews.rejected ? "changes-requested" : "pending";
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
  if (!step.exists) return { do: "write", note: step };
  if (step.problems.length) return { do: "fix", note: step, problem: step.problems[0] };
  if (phase !== "in-review") return { do: "execute", note: step };
  return { do: "review", note: step, changed: reviews.approval !== undefined };
}

/** The reason that work stopped, until work starts again. */
function blockerOf(ledger: Entry[]): string | undefined {
  const last = ledger.findLast((entry) =>
    entry.kind === "report"
      ? entry.blocked !== undefined
      : !["review", "ended", "stray", "base", "committed"].includes(entry.kind)
  );
  if (last?.kind === "blocker") return last.reason;
  return last?.kind === "report" ? last.blocked : undefined;
}

function openPhase(next: Next, master: ReviewState, blocker: string | undefined): PlanPhase {
  if (next.do === "repair" || next.do === "ask") return "needs-human";
  if (blocker !== undefined) return "blocked";
  if (master.approved) return "active";
  return master.rejected ? "changes-requested" : "draft";
}

/** The state that the gates decide by. */
export function stateOf(plan: Plan, approvals = plan.rules.approvals): PlanState {
  const { ledger } = plan;
  const rules = { ...plan.rules, approvals };
  const master = reviewStateOf(plan.master, ledger, rules);
  const steps = plan.steps.map((step): StepState => {
    const reviews = reviewStateOf(step, ledger, rules);
    return { step, reviews, phase: stepPhase(reviews) };
  });
  const left = steps.filter(({ phase }) => phase !== "approved" && phase !== "skipped");
  const running = runningIn(ledger);
  const final = finalReviewOf(ledger, rules);
  const stepsDone = !plan.damage && !plan.master.problems.length && master.approved && !left.length;
  const met = stepsDone && !running && !final.capped;
  const base = { plan, master, final, steps, left, met, running };

  const ending = endingOf(ledger);
  if (ending === "abandoned") return { ...base, phase: "abandoned", next: { do: "nothing" } };
  if (ending === "closed" && stepsDone) return { ...base, phase: "done", next: { do: "nothing" } };
  let next: Next;
  if (plan.damage) next = { do: "repair", problem: plan.damage };
  else if (running) {
    const note = plan.steps.find((step) => step.key === running.note) ?? plan.master;
    next = { do: "wait", run: running, note };
  } else if (final.capped) {
    next = { do: "ask", note: plan.master, rounds: final.rounds, final: true };
  } else next = nextForMaster(plan, master) ?? (left[0] ? nextForStep(left[0]) : { do: "close" });
  const blocker = blockerOf(ledger);
  return {
    ...base,
    phase: openPhase(next, master, blocker),
    blocker,
    paused: isPaused(ledger),
    next,
  };
}

/** The master plan's review, in the words that are used for a step. */
export function masterPhase({ master }: PlanState): StepPhase {
  if (master.approved) return "approved";
  if (master.running) return "in-review";
  if (master.capped) return "needs-human";
  return master.rejected ? "changes-requested" : "pending";
}

export function isOpen({ phase }: PlanState): boolean {
  return phase !== "done" && phase !== "abandoned";
}

export function reviewStateFor(state: PlanState, note: PlanNote): ReviewState {
  return state.steps.find(({ step }) => step.key === note.key)?.reviews ?? state.master;
}

/** Whether a reviewer that is dispatched on the master plan now does the final review. */
export function isFinalReviewDue({ master, left }: PlanState): boolean {
  return master.approved && !left.length;
}
