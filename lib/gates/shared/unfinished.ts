// What the user is told about the session's plans when a turn ends.
import { warnOnFailure } from "../../base/errors.ts";
import { clip, listFiles, oneLine, someOf } from "../../base/text.ts";
import { disabledOnDisk } from "../../claude/tamper.ts";
import {
  adviseOnPending,
  describePending,
  findPendingChanges,
} from "../../evidence/coverage/pending.ts";
import { findPushedUnapproved } from "../../evidence/coverage/pushes.ts";
import {
  choicesFor,
  describeStuckSteps,
  listPending,
  nextAction,
} from "../../plans/state/advice.ts";
import { logTitle } from "../../plans/state/plan.ts";
import { isOpen, type PlanState } from "../../plans/state/state.ts";
import { listExceptions } from "../../plans/state/summary.ts";
import { attachedStates } from "../../plans/store/load.ts";
import { refreshBoard } from "../../views/board.ts";
import { endTurn, openRuns, type SessionContext } from "../../workflow/session.ts";
import type { Workspace } from "../../workspace/workspace.ts";

const NAMED_STEPS = 12;

function describeChanges(workspace: Workspace, state: PlanState): Promise<string | undefined> {
  const lead = `Cannot tell whether the code of ${state.plan.id} has changed.`;
  const describe = async () =>
    describePending((await findPendingChanges(workspace, state)).comparisons);
  return warnOnFailure(workspace.env, lead, describe);
}

/** What comes next for a plan whose steps are all approved. */
export async function adviseOnClosing(workspace: Workspace, state: PlanState): Promise<string> {
  const changes = await describeChanges(workspace, state);
  return changes ? `${changes} ${adviseOnPending(state)}` : nextAction(state);
}

function describeUnfinished(state: PlanState, pending?: string, wait?: string): string {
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

/** The lines that Stop shows about the plans. It also brings the board up to date. */
export async function describePlans(
  { workspace, session }: SessionContext,
  states: PlanState[],
): Promise<string[]> {
  if (!states.length) return [];
  const lines: string[] = [];
  const pushed: string[] = [];
  for (const state of states) {
    const { id } = state.plan;
    const find = () => findPushedUnapproved(workspace, state.plan);
    pushed.push(...await warnOnFailure(workspace.env, "Cannot tell what was pushed.", find) ?? []);
    if (openRuns(session).some(({ plan }) => plan === id)) continue;
    const facts = state.phase === "done" ? listExceptions(state) : [];
    if (facts.length) lines.push(`${id} is closed. ${facts.join(" ")}`);
    if (!isOpen(state)) continue;
    lines.push(
      describeUnfinished(state, await describeChanges(workspace, state), session.waits?.[id]),
    );
  }
  // Notes may have been edited by hand since the last receipt.
  await refreshBoard(workspace);
  return [
    ...lines,
    // A refused settings change stays on disk, and the client does not show the refusal.
    ...disabledOnDisk(workspace),
    ...listFiles("Code that no approval covers has reached a remote", pushed),
  ];
}

/** Ends a turn that never reached Stop. Writes what is left in the session's note, and gives it. */
export async function recordInterruptedTurn(
  { workspace, session }: SessionContext,
  cause: string,
): Promise<string | undefined> {
  const open = (await attachedStates(workspace, session)).filter(isOpen);
  if (!open.length) return;
  const text = oneLine(`${cause} ${open.map((state) => describeUnfinished(state)).join(" | ")}`);
  const { journal } = await import("../../knowledge/memory/journal.ts");
  await journal(workspace, { text, title: logTitle("Worked on", open[0].plan) });
  endTurn(session);
  return text;
}
