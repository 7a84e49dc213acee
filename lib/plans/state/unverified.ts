// Handles plans that predate vaultgate. Their notes contain verdicts, but no ledger confirms them.
import { isTracked } from "../../ledger/history.ts";
import { overrideFor } from "./advice.ts";
import type { Plan, PlanNote } from "./plan.ts";
import { gateOf, writtenVerdict } from "./review_state.ts";
import { type PlanState, stateOf } from "./state.ts";

/** Whether the plan's only verdicts are ones that somebody typed. */
export function isUnverified(plan: Plan): boolean {
  const tracked = isTracked(plan.history) || plan.history.adopted;
  const hasVerdict = (note: PlanNote): boolean =>
    note.parts.some((part) =>
      part.kind === "review" && writtenVerdict(part, gateOf(note)) !== "unclear"
    );
  return !tracked && !plan.damage && [plan.master, ...plan.steps].some(hasVerdict);
}

/** Returns the state for display. It trusts an unverified plan's text, so no gate may use it. */
export function shownState(plan: Plan): PlanState {
  if (!isUnverified(plan)) return stateOf(plan);
  const state = stateOf(plan, "written");
  const reviewed = plan.master.parts.findIndex((part) => part.kind === "review");
  const summed = plan.master.parts.slice(reviewed).some((part) => /^summary\b/i.test(part.heading));
  return state.met && summed ? { ...state, phase: "done", next: { do: "nothing" } } : state;
}

/** What to do about written verdicts that the gates do not count, if there are any. */
export function adoptionAdvice(plan: Plan): string | undefined {
  if (!isUnverified(plan) || plan.rules.approvals === "written") return;
  return "Its written verdicts have no receipts, so they open no gate. Ask the user to type " +
    `${overrideFor(plan, "adopt")}, or have it reviewed again from "${plan.master.path}".`;
}
