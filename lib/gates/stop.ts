// The Stop gate: no turn ends on an unfinished plan without the user being shown what is left.
import { unlessFailed, warnOnFailure } from "../base/errors.ts";
import { listFiles, oneLine } from "../base/text.ts";
import { isAtWork } from "../claude/agents.ts";
import type { HookCall } from "../claude/hook.ts";
import type { Reply } from "../claude/reply.ts";
import { unseenChanges } from "../evidence/coverage/unseen.ts";
import { takeLossNotices } from "../evidence/safety/rescues.ts";
import { recordTurnEnd } from "../evidence/safety/turns.ts";
import { FINAL } from "../plans/notes/files.ts";
import { commandFor, nextAction } from "../plans/state/advice.ts";
import { isOpen, type PlanState } from "../plans/state/state.ts";
import { detach } from "../plans/store/attachment.ts";
import { attachedStates } from "../plans/store/load.ts";
import { restorePlans } from "../workflow/recording/change_plan.ts";
import { endRuns, NO_REPORT } from "../workflow/runs/end_run.ts";
import { settleDrafts } from "../workflow/runs/start_run.ts";
import { endTurn, openRuns } from "../workflow/session.ts";
import { type HookContext, inSession } from "./shared/session.ts";

/** How often Stop is refused without progress before the plan is marked as blocked. */
const MAX_REFUSALS = 3;
const CANNOT_TELL = "Cannot tell what code changed.";

function hasAgentsAtWork({ payload }: HookCall<"Stop">): boolean {
  return payload.backgroundTasks.some(({ isAgent }) => isAgent);
}

/** Reminds the orchestrator, once, of the steps that can start while its agents are running. */
function remindOfReadySteps({ session, sessionId }: HookContext, states: PlanState[]): string {
  const idle = states.filter(({ plan, runs, ready }) =>
    ready.length && runs.length && runs.every((run) => run.session === sessionId) &&
    session.worked.includes(plan.id) && !session.waits?.[plan.id]
  );
  const text = idle.map((each) => `${each.plan.id} need not wait. ${nextAction(each)}`).join(" ");
  if (!text || text === session.urged) return "";
  session.urged = text;
  return text;
}

/**
 * Sends the orchestrator back to a plan that this turn worked on and that can go on. A plan that
 * has stalled is blocked, and its new state replaces the one in `states`.
 */
async function sendBack({ workspace, session }: HookContext, states: PlanState[]): Promise<string> {
  for (const [index, state] of states.entries()) {
    const { plan, phase, runs, paused } = state;
    if (runs.length || paused || !["draft", "changes-requested", "active"].includes(phase)) {
      continue;
    }
    if (!session.worked.includes(plan.id) || plan.id in (session.waits ?? {})) continue;
    // This changes with each verdict, override or new next action, but not with a dispatch.
    const { reviews, overrides } = plan.history;
    const progress = `${plan.id} ${reviews.length + overrides.length} ${state.next.do}`;
    const refusals = session.stall?.progress === progress ? session.stall.returns : 0;
    if (refusals < MAX_REFUSALS) {
      session.stall = { progress, returns: refusals + 1 };
      const next = state.met
        ? await (await import("./shared/unfinished.ts")).adviseOnClosing(workspace, state)
        : nextAction(state);
      return `${plan.id} is not finished. ${next} If you cannot, run ` +
        `\`${commandFor(plan, "plan:block")} "why"\` and tell the user. ` +
        `If the user asked you to stop here, run \`${commandFor(plan, "plan:wait")} "why"\`.`;
    }
    const { blockPlan } = await import("../workflow/lifecycle/interruptions.ts");
    const reason = `The orchestrator stopped ${MAX_REFUSALS + 1} times without progress.`;
    states[index] = await blockPlan(workspace, plan.id, reason);
  }
  return "";
}

/** Refuses `/close-out` once, if it would leave unreviewed code after a closed plan. */
async function closeOutReview({ workspace, session }: HookContext): Promise<string> {
  if (session.closeOut === undefined) return "";
  const { findChangesBehind } = await import("../evidence/coverage/summary.ts");
  const found = await warnOnFailure(workspace.env, CANNOT_TELL, () => findChangesBehind(workspace));
  if (!found || session.urged === found.plan.id) return "";
  session.urged = found.plan.id;
  return `${found.plan.id} is closed. ${found.text} ` +
    `Run \`${commandFor(found.plan, "check")}\`, then dispatch the reviewer on ` +
    `"${found.plan.master.path}" for a final review.`;
}

async function describeUnseen({ workspace, payload }: HookCall): Promise<string[]> {
  const find = () => unseenChanges(workspace, payload.session);
  const files = await warnOnFailure(workspace.env, CANNOT_TELL, find) ?? [];
  return listFiles("Code changed in this turn that no review of this session will see", files);
}

function tellUser({ workspace, payload }: HookCall, lines: string[]): Reply {
  const all = [...takeLossNotices(workspace, payload.session), ...lines];
  return all.length ? { notice: oneLine(`vaultgate: ${all.join(" | ")}`) } : {};
}

async function checkTurn(context: HookContext<"Stop">): Promise<Reply> {
  const { workspace, session, payload } = context;
  await restorePlans(workspace, session.plans);
  await endRuns(context, NO_REPORT, (run) => !isAtWork(payload, run.agent));
  const isBusy = hasAgentsAtWork(context);
  const states = await attachedStates(workspace, session);
  let refusal = remindOfReadySteps(context, states);
  if (!isBusy) refusal ||= await sendBack(context, states) || await closeOutReview(context);
  if (refusal) return { refuse: `vaultgate: ${refusal}` };

  await settleDrafts(context);
  const plans = await (await import("./shared/unfinished.ts")).describePlans(context, states);
  // A final review that is under way has those files in its packet.
  const isInFinalReview = openRuns(session).some(({ note }) => note === FINAL);
  const unseen = isInFinalReview ? [] : await describeUnseen(context);
  const kept = states.filter(isOpen).map(({ plan }) => plan.id);
  for (const id of session.plans) if (!kept.includes(id)) detach(session, id);
  if (!isBusy) endTurn(session);
  return tellUser(context, [...plans, ...unseen]);
}

export async function stop(call: HookCall<"Stop">): Promise<Reply> {
  const { workspace, payload } = call;
  // Git lists the files meanwhile.
  const recording = hasAgentsAtWork(call) ||
    unlessFailed(() => recordTurnEnd(workspace, payload.session));
  const answer = async (): Promise<Reply> =>
    payload.isStranger ? tellUser(call, await describeUnseen(call)) : inSession(call, checkTurn);
  const [reply] = await Promise.all([answer(), recording]);
  return reply;
}
