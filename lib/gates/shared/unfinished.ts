// What the user is told about a plan that a turn leaves open.
import { clip, someOf } from "../../base/text.ts";
import { uncoveredText } from "../../evidence/coverage.ts";
import { choicesFor, owed } from "../../plans/advice.ts";
import type { PlanState } from "../../plans/state.ts";
import { exceptions } from "../../plans/summary.ts";

const NAMED_STEPS = 12;

export function unfinished(state: PlanState, uncovered: string[], wait?: string): string {
  const { plan, next, blocker } = state;
  const left = someOf(owed(state), NAMED_STEPS) || "closing it";
  return [
    `${plan.id} is not finished (${state.phase}). Left: ${left.replace(/\.$/, "")}.`,
    ...wait === undefined ? [] : [`Waiting: ${clip(wait, 300).replace(/\.?$/, ".")}`],
    ...uncovered.length ? [uncoveredText(uncovered)] : [],
    ...exceptions(state),
    ...blocker === undefined ? [] : [`Blocker: ${clip(blocker, 200)}`],
    ...next.do === "ask" ? [`Your call: ${choicesFor(plan, next.note)}`] : [],
  ].join(" ");
}
