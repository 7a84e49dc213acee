// The Stop gate: no turn ends on an unfinished plan without the user being shown what is left.
import type { Reply } from "../claude/reply.ts";
import { driftAdvice, driftOf, driftText } from "../evidence/drift.ts";
import { choicesFor, commandFor, nextAction, owed } from "../plans/advice.ts";
import { refreshBoard } from "../plans/board.ts";
import { blockPlan, exceptions } from "../plans/lifecycle.ts";
import { detach } from "../plans/session.ts";
import { isOpen, type PlanState } from "../plans/state.ts";
import { attachedStates } from "../plans/store.ts";
import { despiteAsync } from "../vault/failure.ts";
import { clip, oneLine, someOf } from "../vault/text.ts";
import { endRuns, openRuns, settleDrafts } from "./runs.ts";
import type { Scene } from "../plans/scene.ts";
import { disarmedOnDisk } from "./settings_change.ts";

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

export async function gateStop(scene: Scene): Promise<Reply> {
  const { workspace, session, payload } = scene;
  const live = payload.background_tasks.filter((task) => (task.status ?? "running") === "running");
  await endRuns(
    scene,
    "it ended without a report",
    (run) => !live.some(({ id }) => id === run.agent),
  );
  const busy = live.some((task) => task.type === "subagent");
  const states = await attachedStates(workspace, session);

  const drift = new Map<string, string[]>();
  for (const state of states.filter(isOpen)) {
    const files = await despiteAsync(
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

  await settleDrafts(scene);
  const kept = states.filter(isOpen).map(({ plan }) => plan.id);
  for (const id of session.plans) if (!kept.includes(id)) detach(session, id);
  if (!busy) Object.assign(session, { worked: [], stall: undefined, closeOut: undefined });
  const working = openRuns(session).map((run) => run.plan);
  const lines = states.filter(({ plan }) => !working.includes(plan.id)).flatMap((state) =>
    noticeFor(state, drift.get(state.plan.id) ?? [])
  );
  if (states.length) {
    lines.push(...disarmedOnDisk(workspace));
    // Notes may have been edited by hand since the last receipt.
    await refreshBoard(workspace);
  }
  return lines.length ? { notice: oneLine(`vaultgate: ${lines.join(" | ")}`) } : {};
}
