// What the user is told about a plan that a turn leaves open.
import { clip, oneLine, someOf } from "../../base/text.ts";
import { journal } from "../../knowledge/memory/journal.ts";
import { choicesFor, describeStuckSteps, listPending } from "../../plans/state/advice.ts";
import { logTitle } from "../../plans/state/plan.ts";
import { isOpen, type PlanState } from "../../plans/state/state.ts";
import { listExceptions } from "../../plans/state/summary.ts";
import { attachedStates } from "../../plans/store/load.ts";
import { endTurn, type SessionContext } from "../../workflow/session.ts";

const NAMED_STEPS = 12;

export function describeUnfinished(state: PlanState, pending?: string, wait?: string): string {
  const { plan, next, blocker } = state;
  const left = someOf(listPending(state), NAMED_STEPS) || "closing it";
  return [
    `${plan.id} is not finished (${state.phase}). Left: ${left.replace(/\.$/, "")}.`,
    ...wait === undefined ? [] : [`Waiting: ${clip(wait, 300).replace(/\.?$/, ".")}`],
    ...pending ? [pending] : [],
    ...listExceptions(state),
    ...blocker === undefined ? [] : [`Blocker: ${clip(blocker, 200)}`],
    ...next.do === "ask" ? [`Your call: ${choicesFor(plan, next.note)}`] : [],
    ...describeStuckSteps(state),
  ].join(" ");
}

/** Ends a turn that never reached Stop. Writes what is left in the session's note, and gives it. */
export async function recordInterruptedTurn(
  { workspace, session }: SessionContext,
  cause: string,
): Promise<string | undefined> {
  const open = (await attachedStates(workspace, session)).filter(isOpen);
  if (!open.length) return;
  const text = oneLine(`${cause} ${open.map((state) => describeUnfinished(state)).join(" | ")}`);
  await journal(workspace, { text, title: logTitle("Worked on", open[0].plan) });
  endTurn(session);
  return text;
}
