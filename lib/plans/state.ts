// A plan's state and its next action: a pure function of its notes and its ledger.
import { type Dispatch, endingOf, type Entry, type Event, runningIn } from "./ledger.ts";
import type { Plan, PlanNote, Step } from "./plan.ts";
import { type Standing, standingOf, writtenEvents } from "./standing.ts";

export type PlanPhase =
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
  | { do: "ask"; note: PlanNote; rounds: number }
  | { do: "revise" }
  | { do: "review"; note: PlanNote; changed: boolean }
  | { do: "write" | "execute"; note: Step }
  | { do: "close" }
  | { do: "nothing" };

export interface StepState {
  step: Step;
  standing: Standing;
  phase: StepPhase;
}

export interface PlanState {
  plan: Plan;
  phase: PlanPhase;
  master: Standing;
  steps: StepState[];
  /** The steps that are neither approved nor skipped, in order. */
  left: StepState[];
  /** Whether both gates are met. */
  met: boolean;
  running?: Dispatch;
  blocker?: string;
  next: Next;
}

/** The note's events. `written` takes its reports and reviews from its text. */
function eventsOf(note: PlanNote, ledger: Entry[], written: boolean): Event[] {
  const own = ledger.filter((entry) => "note" in entry && entry.note === note.key);
  if (!written) return own;
  const running = runningIn(own);
  const overrides = own.filter((entry) => entry.kind === "override");
  return [...writtenEvents(note), ...overrides, ...running ? [running] : []];
}

function stepPhase(standing: Standing): StepPhase {
  if (standing.skipped) return "skipped";
  if (standing.running) return standing.running.role === "executor" ? "running" : "in-review";
  if (standing.approved) return "approved";
  if (standing.rounds >= standing.limit) return "needs-human";
  if (standing.fresh || standing.approval) return "in-review";
  return standing.rejected ? "changes-requested" : "pending";
}

function nextForMaster(plan: Plan, master: Standing): Next | undefined {
  const note = plan.master;
  const broken = [note, ...master.approved ? [] : plan.steps].find((each) => each.problems.length);
  const capped = !master.approved && master.rounds >= master.limit;
  if (capped) return { do: "ask", note, rounds: master.rounds };
  if (broken) return { do: "fix", note: broken, problem: broken.problems[0] };
  if (master.approved) return;
  if (master.rejections.some(({ judged }) => judged.plan === note.judged.plan)) {
    return { do: "revise" };
  }
  return { do: "review", note, changed: master.approval !== undefined };
}

function nextForStep({ step, standing, phase }: StepState): Next {
  if (phase === "needs-human") return { do: "ask", note: step, rounds: standing.rounds };
  if (!step.exists) return { do: "write", note: step };
  if (step.problems.length) return { do: "fix", note: step, problem: step.problems[0] };
  if (phase !== "in-review") return { do: "execute", note: step };
  return { do: "review", note: step, changed: standing.approval !== undefined };
}

/** The reason that work stopped, until work starts again. */
function blockerOf(ledger: Entry[]): string | undefined {
  const last = ledger.findLast((entry) =>
    entry.kind === "report"
      ? entry.blocked !== undefined
      : !["review", "ended", "stray"].includes(entry.kind)
  );
  if (last?.kind === "blocker") return last.reason;
  return last?.kind === "report" ? last.blocked : undefined;
}

function openPhase(next: Next, master: Standing, blocker: string | undefined): PlanPhase {
  if (next.do === "repair" || next.do === "ask") return "needs-human";
  if (blocker !== undefined) return "blocked";
  if (master.approved) return "active";
  return master.rejected ? "changes-requested" : "draft";
}

/** What the gates go by. `written` trusts the verdicts in the notes' text. */
export function stateOf(plan: Plan, written = plan.rules.approvals === "written"): PlanState {
  const { ledger, rules: { caps } } = plan;
  const master = standingOf(plan.master, eventsOf(plan.master, ledger, written), caps.plan);
  const steps = plan.steps.map((step): StepState => {
    const standing = standingOf(step, eventsOf(step, ledger, written), caps.step);
    return { step, standing, phase: stepPhase(standing) };
  });
  const left = steps.filter(({ phase }) => phase !== "approved" && phase !== "skipped");
  const running = runningIn(ledger);
  const met = !plan.damage && !plan.master.problems.length && master.approved && !left.length &&
    !running;
  const base = { plan, master, steps, left, met, running };

  const ending = endingOf(ledger);
  if (ending === "abandoned") return { ...base, phase: "abandoned", next: { do: "nothing" } };
  if (ending === "closed" && met) return { ...base, phase: "done", next: { do: "nothing" } };
  let next: Next;
  if (plan.damage) next = { do: "repair", problem: plan.damage };
  else if (running) {
    const note = plan.steps.find((step) => step.key === running.note) ?? plan.master;
    next = { do: "wait", run: running, note };
  } else next = nextForMaster(plan, master) ?? (left[0] ? nextForStep(left[0]) : { do: "close" });
  const blocker = blockerOf(ledger);
  return { ...base, phase: openPhase(next, master, blocker), blocker, next };
}

/** The master plan's review, in the words that are used for a step. */
export function masterPhase({ master }: PlanState): StepPhase {
  if (master.approved) return "approved";
  if (master.running) return "in-review";
  if (master.rounds >= master.limit) return "needs-human";
  return master.rejected ? "changes-requested" : "pending";
}

export function isOpen({ phase }: PlanState): boolean {
  return phase !== "done" && phase !== "abandoned";
}

export function standingFor(state: PlanState, note: PlanNote): Standing {
  return state.steps.find(({ step }) => step.key === note.key)?.standing ?? state.master;
}
