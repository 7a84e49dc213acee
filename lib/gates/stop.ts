// The Stop gate: no turn ends on an unfinished plan without the user being shown what is left.
import { unlessFailed, warnOnFailure } from "../base/errors.ts";
import { statOf } from "../base/read.ts";
import { oneLine } from "../base/text.ts";
import { isAtWork } from "../claude/agents.ts";
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { disabledOnDisk } from "../claude/tamper.ts";
import {
  adviseOnPending,
  describePending,
  findPendingChanges,
} from "../evidence/coverage/pending.ts";
import { unseenChanges } from "../evidence/coverage/watch.ts";
import { listFiles } from "../evidence/packets/notes.ts";
import { recordTurnEnd } from "../evidence/safety/earlier_files.ts";
import { takeLossNotices } from "../evidence/safety/rescues.ts";
import { FINAL } from "../plans/notes/files.ts";
import { commandFor, nextAction } from "../plans/state/advice.ts";
import { isOpen, type PlanState } from "../plans/state/state.ts";
import { listExceptions } from "../plans/state/summary.ts";
import { detach } from "../plans/store/attachment.ts";
import { attachedStates } from "../plans/store/load.ts";
import { refreshBoard } from "../views/board.ts";
import { blockPlan } from "../workflow/lifecycle/interruptions.ts";
import { restorePlans } from "../workflow/recording/change_plan.ts";
import { endRuns, NO_REPORT } from "../workflow/runs/end_run.ts";
import { settleDrafts } from "../workflow/runs/start_run.ts";
import { endTurn, openRuns } from "../workflow/session.ts";
import { sessionFile } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { linkAgents } from "./shared/agent_links.ts";
import { type HookContext, inSession } from "./shared/context.ts";
import { describeUnfinished } from "./shared/unfinished.ts";

/** How often Stop is refused without progress before the plan is marked as blocked. */
const MAX_REFUSALS = 3;

/** What the user is told about a plan as the turn ends, if anything. */
function noticeFor(state: PlanState, pending?: string, wait?: string): string[] {
  if (isOpen(state)) return [describeUnfinished(state, pending, wait)];
  const facts = state.phase === "done" ? listExceptions(state) : [];
  return facts.length ? [`${state.plan.id} is closed. ${facts.join(" ")}`] : [];
}

function hasAgentsAtWork({ backgroundTasks }: Payload<"Stop">): boolean {
  return backgroundTasks.some(({ isAgent }) => isAgent);
}

function canGoOn({ phase, runs, paused }: PlanState): boolean {
  return !runs.length && !paused && ["draft", "changes-requested", "active"].includes(phase);
}

/** A value that changes with each verdict, override or new next action, but not with a dispatch. */
function progressOf({ plan, next }: PlanState): string {
  const { reviews, overrides } = plan.history;
  return `${plan.id} ${reviews.length + overrides.length} ${next.do}`;
}

/** Reminds the orchestrator, once, of the steps that can start while its agents are running. */
function remindOfReadySteps(
  { session, sessionId }: HookContext<"Stop">,
  states: PlanState[],
): string | undefined {
  const idle = states.filter(({ plan, runs, ready }) =>
    ready.length && runs.length && runs.every((run) => run.session === sessionId) &&
    session.worked.includes(plan.id) && !session.waits?.[plan.id]
  );
  const text = idle.map((each) => `${each.plan.id} need not wait. ${nextAction(each)}`).join(" ");
  if (!text || text === session.urged) return;
  session.urged = text;
  return `vaultgate: ${text}`;
}

async function unseenNotice(workspace: Workspace, session: string): Promise<string[]> {
  const find = () => unseenChanges(workspace, session);
  const files = await warnOnFailure(workspace.env, "Cannot tell what code changed.", find) ?? [];
  return listFiles("Code changed in this turn that no review of this session will see", files);
}

async function pushNotice(workspace: Workspace, states: PlanState[]): Promise<string[]> {
  const { findPushedUnapproved } = await import("../evidence/coverage/pushes.ts");
  const lead = "Cannot tell what was pushed.";
  const found = states.map(({ plan }) =>
    warnOnFailure(workspace.env, lead, () => findPushedUnapproved(workspace, plan))
  );
  const files = (await Promise.all(found)).flatMap((each) => each ?? []);
  return listFiles("Code that no approval covers has reached a remote", files);
}

/** Refuses `/close-out` once, if it would leave unreviewed code after a closed plan. */
async function closeOutReview(
  { workspace, session }: HookContext<"Stop">,
): Promise<string | undefined> {
  const { findChangesBehind } = await import("../evidence/coverage/summary.ts");
  const find = () => findChangesBehind(workspace);
  const found = await warnOnFailure(workspace.env, "Cannot tell what code changed.", find);
  if (!found || session.urged === found.plan.id) return;
  session.urged = found.plan.id;
  return `vaultgate: ${found.plan.id} is closed. ${found.text} ` +
    `Run \`${commandFor(found.plan, "check")}\`, then dispatch the reviewer on ` +
    `"${found.plan.master.path}" for a final review.`;
}

function noticeOf(lines: string[]): Reply {
  return lines.length ? { notice: oneLine(`vaultgate: ${lines.join(" | ")}`) } : {};
}

async function checkTurn(context: HookContext<"Stop">): Promise<Reply> {
  const { workspace, session, sessionId, payload } = context;
  await restorePlans(workspace, session.plans);
  linkAgents(session, payload);
  await endRuns(context, NO_REPORT, (run) => !isAtWork(payload, run.agent));
  const busy = hasAgentsAtWork(payload);
  const states = await attachedStates(workspace, session);
  const waits = session.waits ?? {};
  const urged = remindOfReadySteps(context, states);
  if (urged) return { refuse: urged };

  const pending = new Map<string, string | undefined>();
  for (const state of states.filter(isOpen)) {
    const text = await warnOnFailure(
      workspace.env,
      `Cannot tell whether the code of ${state.plan.id} has changed.`,
      async () => describePending((await findPendingChanges(workspace, state)).comparisons),
    );
    pending.set(state.plan.id, text);
  }

  for (const [index, state] of states.entries()) {
    const { id } = state.plan;
    if (busy || !canGoOn(state) || !session.worked.includes(id) || id in waits) continue;
    const progress = progressOf(state);
    const refusals = session.stall?.progress === progress ? session.stall.returns : 0;
    if (refusals < MAX_REFUSALS) {
      session.stall = { progress, returns: refusals + 1 };
      const next = state.met && pending.get(id)
        ? `${pending.get(id)} ${adviseOnPending(state)}`
        : nextAction(state);
      return {
        refuse: `vaultgate: ${id} is not finished. ${next} If you cannot, run ` +
          `\`${commandFor(state.plan, "plan:block")} "why"\` and tell the user. ` +
          "If the user asked you to stop here, run " +
          `\`${commandFor(state.plan, "plan:wait")} "why"\`.`,
      };
    }
    const reason = `The orchestrator stopped ${MAX_REFUSALS + 1} times without progress.`;
    states[index] = await blockPlan(workspace, id, reason);
  }

  const skipped = !busy && session.closeOut !== undefined && await closeOutReview(context);
  if (skipped) return { refuse: skipped };
  await settleDrafts(context);
  // A final review that is under way has those files in its packet.
  const isInFinalReview = openRuns(session).some(({ note }) => note === FINAL);
  const unseen = isInFinalReview ? [] : await unseenNotice(workspace, sessionId);
  const kept = states.filter(isOpen).map(({ plan }) => plan.id);
  for (const id of session.plans) if (!kept.includes(id)) detach(session, id);
  if (!busy) endTurn(session);
  const working = openRuns(session).map((run) => run.plan);
  const lines = states.filter(({ plan }) => !working.includes(plan.id)).flatMap((state) =>
    noticeFor(state, pending.get(state.plan.id), waits[state.plan.id])
  );
  if (states.length) {
    // A refused settings change stays on disk, and the client does not show the refusal.
    lines.push(...disabledOnDisk(workspace), ...await pushNotice(workspace, states));
    // Notes may have been edited by hand since the last receipt.
    await refreshBoard(workspace);
  }
  return noticeOf([...takeLossNotices(workspace, sessionId), ...lines, ...unseen]);
}

async function checkSession(workspace: Workspace, payload: Payload<"Stop">): Promise<Reply> {
  if (statOf(sessionFile(workspace, payload.session))) {
    return inSession(workspace, payload, checkTurn);
  }
  const unseen = await unseenNotice(workspace, payload.session);
  return noticeOf([...takeLossNotices(workspace, payload.session), ...unseen]);
}

export async function stop(payload: Payload<"Stop">, open: () => Workspace): Promise<Reply> {
  const workspace = open();
  const [reply] = await Promise.all([
    checkSession(workspace, payload),
    hasAgentsAtWork(payload) || unlessFailed(() => recordTurnEnd(workspace, payload.session)),
  ]);
  return reply;
}
