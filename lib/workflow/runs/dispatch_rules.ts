// Whether an agent may be dispatched on a note: a pure function of the plan and the request.
import { Refusal } from "../../base/errors.ts";
import type { Role, Trees } from "../../ledger/events.ts";
import { SECOND } from "../../ledger/history.ts";
import { FINAL, MASTER } from "../../plans/notes/files.ts";
import { commandFor, nextAction, noteName } from "../../plans/state/advice.ts";
import { hasOrder, runInTheWay } from "../../plans/state/order.ts";
import { fileOf } from "../../plans/state/plan.ts";
import { type ReviewState, treesDiffer } from "../../plans/state/review_state.ts";
import { isOpen, type PlanState, type StepState, stepStateOf } from "../../plans/state/state.ts";
import { adoptionAdvice } from "../../plans/state/unverified.ts";

const UNCHANGED = "it was rejected, and neither the note nor the code has changed since";

export interface DispatchRequest {
  role: Role;
  /** The note's key. */
  note: string;
  session: string;
  /** The step's code as it is now. */
  trees?: Trees;
  /** Whether the step's repos have unreviewed changes, with no step in progress there. */
  uncovered?: boolean;
}

/** Whether a reviewer has already rejected exactly this: the same plan, report and code. */
function alreadyRejected(reviews: ReviewState, plan: string, trees: Trees): boolean {
  return reviews.rejections.some((rejection) => {
    const pairs = Object.entries(rejection.trees ?? {}).filter(([repo]) => repo in trees);
    // With no snapshot to compare, only a new report can show that the code was worked on.
    const sameCode = pairs.length
      ? pairs.every(([repo, { tree }]) => trees[repo].tree === tree)
      : !reviews.fresh;
    return rejection.judged.plan === plan && rejection.report === reviews.report && sameCode;
  });
}

function whyNotStep(
  { step, reviews, phase }: StepState,
  { role, trees }: DispatchRequest,
  quick: boolean,
): string | undefined {
  if (phase === "needs-human") return "it has no rounds left";
  if (!step.exists) return "its note is not written";
  if (step.problems.length) return "its note has an error";
  if (role === "executor") return;
  if (reviews.report === undefined && !reviews.approval && !quick) {
    return "no executor has reported on it";
  }
  if (trees && !quick && reviews.blocked && !reviews.worked && !treesDiffer(reviews.found, trees)) {
    return "no executor has reported any work on it, and its code has not changed";
  }
  if (trees && alreadyRejected(reviews, step.hash.plan, trees)) return UNCHANGED;
}

function whyNotFinalReview(
  { plan, final }: PlanState,
  { uncovered, trees }: DispatchRequest,
): string | undefined {
  if (plan.master.problems.length) return "the plan has an error";
  if (final.capped) return "it has no rounds left";
  const last = plan.history.reviews.findLast(({ type }) => type !== SECOND);
  // A new commit can change what would ship, and leave the work tree as it was.
  const same = trees &&
    Object.entries(trees).every(([key, { tree, head }]) =>
      last?.trees?.[key]?.tree === tree && last.trees[key].head === head
    );
  if (last?.note === FINAL && final.approved && same && !uncovered) {
    return "it has approved this code";
  }
}

function whyNot(state: PlanState, request: DispatchRequest): string | undefined {
  const { plan, next, master, runs } = state;
  const isFinal = request.note === FINAL && state.phase !== "abandoned";
  if (!isFinal && !isOpen(state)) return `the plan is ${state.phase}`;
  if (plan.damage) return "the plan is damaged";
  if (runInTheWay(plan, runs, request.note)) {
    const exception = hasOrder(plan) ? ", apart from independent steps in different repos" : "";
    return `one agent runs at a time${exception}`;
  }
  if (isFinal) return whyNotFinalReview(state, request);
  if (request.note === MASTER) {
    if (request.role === "executor") return "an executor works on one step";
    if (next.do === "review" && next.note.key === MASTER) return;
    if (master.approved) {
      return "it is already approved, and the final review comes after the last step";
    }
    if (next.do === "revise") return "it was rejected, and has not changed since";
    return next.do === "ask" ? "it has no rounds left" : "the plan has an error";
  }
  const target = stepStateOf(state, request.note);
  if (!target) return "the master plan does not list it";
  const unapproved = master.approval ? "has changed since its review" : "is not approved";
  if (!master.approved) return `the master plan ${unapproved}`;
  if (state.plan.master.problems.length) return "the plan has an error";
  if (state.final.capped) return "the final review has no rounds left";
  const reopens = request.uncovered && (request.role === "reviewer" || state.met);
  const { obstacle } = target;
  const held = obstacle?.repo &&
    `${obstacle.step.id} holds ${obstacle.repo} until it is approved or skipped`;
  if (reopens && target.phase === "approved") {
    if (held) return held;
    return target.reviews.roundsLeft ? undefined : "it has no rounds left";
  }
  if (!state.left.includes(target)) return `it is already ${target.phase}`;
  if (obstacle) return held || `${obstacle.step.id} is not approved`;
  return whyNotStep(target, request, state.quick);
}

/** Why the dispatch is refused and what to do instead, or `undefined` when it may go ahead. */
export function dispatchRefusal(state: PlanState, request: DispatchRequest): string | undefined {
  const why = whyNot(state, request);
  if (!why) return;
  const { plan } = state;
  const running = runInTheWay(plan, state.runs, request.note);
  const note = noteName({ key: request.note, id: request.note });
  let next = adoptionAdvice(plan) ?? nextAction(state);
  if (running && running.session !== request.session) {
    next =
      `Another session runs the ${running.role} on ${running.note}. If that session is gone, ` +
      `take over with \`${commandFor(plan, "plan:resume")}\`.`;
  } else if (state.next.do === "wait") {
    next += " If it has ended, end your turn and you will be told what is next.";
  } else if (why === UNCHANGED && !state.quick) {
    const { path } = fileOf(plan, request.note);
    next = `Dispatch the executor on "${path}" to make the requested changes.`;
  }
  return `Cannot start the ${request.role} on ${note}: ${why}. ${next}`;
}

export function refuseUnlessDue(state: PlanState, request: DispatchRequest): void {
  const refusal = dispatchRefusal(state, request);
  if (refusal) throw new Refusal(refusal);
}
