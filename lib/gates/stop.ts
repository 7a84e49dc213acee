// The Stop gate: no turn ends on an unfinished plan without the user being shown what is left.
import { warnOnFailure } from "../base/errors.ts";
import { clip, oneLine, someOf } from "../base/text.ts";
import type { Reply } from "../claude/reply.ts";
import { disabledOnDisk } from "../claude/tamper.ts";
import { driftAdvice, driftOf, driftText } from "../evidence/drift.ts";
import { choicesFor, commandFor, nextAction, owed } from "../plans/advice.ts";
import { detach } from "../plans/attachment.ts";
import { isOpen, type PlanState } from "../plans/state.ts";
import { attachedStates } from "../plans/store.ts";
import { exceptions } from "../plans/summary.ts";
import { refreshBoard } from "../workflow/board.ts";
import { endRuns, NO_REPORT } from "../workflow/end_run.ts";
import { blockPlan } from "../workflow/lifecycle.ts";
import { endTurn, openRuns } from "../workflow/session.ts";
import { settleDrafts } from "../workflow/start_run.ts";
import { type HookContext, sessionHook } from "./shared/context.ts";

const RETURNS = 3;
const NAMED_STEPS = 12;

function unfinished(state: PlanState, drift: string[]): string {
  const { plan, next, blocker } = state;
  const left = someOf(owed(state), NAMED_STEPS) || "closing it";
  return [
    `${plan.id} is not finished (${state.phase}). Left: ${left.replace(/\.$/, "")}.`,
    ...drift.length ? [driftText(drift)] : [],
    ...exceptions(state),
    ...blocker === undefined ? [] : [`Blocker: ${clip(blocker, 200)}`],
    ...next.do === "ask" ? [`Your call: ${choicesFor(plan, next.note)}`] : [],
  ].join(" ");
}

/** What the user is told about a plan as the turn ends, if anything. */
function noticeFor(state: PlanState, drift: string[]): string[] {
  if (isOpen(state)) return [unfinished(state, drift)];
  const facts = state.phase === "done" ? exceptions(state) : [];
  return facts.length ? [`${state.plan.id} is closed. ${facts.join(" ")}`] : [];
}

function canGoOn({ phase, running }: PlanState): boolean {
  return !running && ["draft", "changes-requested", "active"].includes(phase);
}

/** Changes whenever a verdict or a ruling lands, or the next action does. A bare dispatch does not. */
function progressOf({ plan, next }: PlanState): string {
  const verdicts = plan.ledger.filter(({ kind }) => kind === "review" || kind === "override");
  return `${plan.id} ${verdicts.length} ${next.do}`;
}

async function checkTurn(context: HookContext<"Stop">): Promise<Reply> {
  const { workspace, session, payload: { backgroundTasks } } = context;
  await endRuns(context, NO_REPORT, (run) => !backgroundTasks.some(({ id }) => id === run.agent));
  const busy = backgroundTasks.some(({ isAgent }) => isAgent);
  const states = await attachedStates(workspace, session);

  const drift = new Map<string, string[]>();
  for (const state of states.filter(isOpen)) {
    const files = await warnOnFailure(
      workspace.env,
      `Cannot tell whether the code of ${state.plan.id} has changed.`,
      () => driftOf(workspace, state),
    );
    drift.set(state.plan.id, files ?? []);
  }

  for (const [index, state] of states.entries()) {
    const { id } = state.plan;
    if (busy || !canGoOn(state) || !session.worked.includes(id)) continue;
    const progress = progressOf(state);
    const returns = session.stall?.progress === progress ? session.stall.returns : 0;
    if (returns < RETURNS) {
      session.stall = { progress, returns: returns + 1 };
      const next = state.met && drift.get(id)!.length
        ? `${driftText(drift.get(id)!)} ${driftAdvice(state)}`
        : nextAction(state);
      return {
        refuse: `vaultgate: ${id} is not finished. ${next} If you cannot, run ` +
          `\`${commandFor(state.plan, "plan:block")} "why"\` and tell the user.`,
      };
    }
    const reason = `The orchestrator stopped ${RETURNS + 1} times without progress.`;
    states[index] = await blockPlan(workspace, id, reason);
  }

  await settleDrafts(context);
  const kept = states.filter(isOpen).map(({ plan }) => plan.id);
  for (const id of session.plans) if (!kept.includes(id)) detach(session, id);
  if (!busy) endTurn(session);
  const working = openRuns(session).map((run) => run.plan);
  const lines = states.filter(({ plan }) => !working.includes(plan.id)).flatMap((state) =>
    noticeFor(state, drift.get(state.plan.id) ?? [])
  );
  if (states.length) {
    // A refused settings change stays on disk, and the client does not show the refusal.
    lines.push(...disabledOnDisk(workspace));
    // Notes may have been edited by hand since the last receipt.
    await refreshBoard(workspace);
  }
  return lines.length ? { notice: oneLine(`vaultgate: ${lines.join(" | ")}`) } : {};
}

export const stop = sessionHook(checkTurn);
