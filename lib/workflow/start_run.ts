// Starts a run: checks that it is this agent's turn, records the dispatch, and writes the prompt.
import { Refusal } from "../base/errors.ts";
import { statOf } from "../base/read.ts";
import { attach } from "../plans/attachment.ts";
import { canonical } from "../plans/content_hash.ts";
import { hasMaster, LEDGER_FILE, planFolder } from "../plans/files.ts";
import { type Dispatch, KEPT_TEXT, ledgerOrEmpty, runningIn } from "../plans/ledger.ts";
import type { Mention } from "../plans/mention.ts";
import { coversOf, dispatchesOn, idsOf, type Plan, type Step } from "../plans/plan.ts";
import { changePlan } from "./change_plan.ts";
import type { Evidence } from "./dispatch_evidence.ts";
import { dispatchRefusal, type DispatchRequest } from "./dispatch_rules.ts";
import { endRunning } from "./end_run.ts";
import { executorBrief, reviewerPrompt } from "./prompts.ts";
import { type Launch, type OpenRun, openRun } from "./run.ts";
import { markEnded, markWorked, openRuns, type SessionContext } from "./session.ts";

/** The dispatch as the ledger records it. */
function dispatchOf(
  plan: Plan,
  step: Step | undefined,
  run: string,
  { role, note: key, session }: DispatchRequest,
  { trees, packet }: Evidence,
): Dispatch {
  const note = step ?? plan.master;
  const isNew = !dispatchesOn(plan, key).some(({ judged }) => judged.plan === note.hash.plan);
  return {
    ...{ kind: "dispatch", run, role, note: key, session, judged: note.hash, trees },
    ...step ? { repos: step.repos } : { steps: idsOf(plan.steps) },
    covers: coversOf(note),
    rules: plan.ledger.some(({ kind }) => kind === "dispatch") ? undefined : plan.rules,
    text: isNew ? canonical(note.planned).slice(0, KEPT_TEXT) : undefined,
    packet: packet && { size: packet.text.length, whole: packet.whole },
  };
}

/** Ends a run that is in the ledger and not in its session: its start was killed halfway. */
async function endUnstarted(
  { workspace, sessionId, session }: SessionContext,
  plan: string,
): Promise<void> {
  const last = runningIn(await ledgerOrEmpty(workspace, plan));
  if (last?.session !== sessionId || session.runs.some(({ id }) => id === last.run)) return;
  await changePlan(workspace, plan, (state) => {
    if (state.running?.run !== last.run || state.plan.damage) return {};
    return { events: endRunning(state, "it never started") };
  });
}

/** Turns each draft whose master plan now exists into a plan, with its journal entry. */
export async function settleDrafts({ workspace, session }: SessionContext): Promise<void> {
  for (const id of session.drafts.filter((each) => hasMaster(workspace.vault, each))) {
    session.drafts = session.drafts.filter((each) => each !== id);
    if (!statOf(`${workspace.vault}/${planFolder(id)}/${LEDGER_FILE}`)) {
      await (await import("./journal_entries.ts")).planMade(workspace, id);
    }
  }
}

/**
 * Starts a run on a note, or throws a `Refusal` that says what to do instead. `prompt` is a
 * reviewer's whole prompt, or what to add to an executor's.
 */
export async function startRun(
  context: SessionContext,
  target: Mention,
  launch: Launch,
): Promise<{ run: OpenRun; step?: Step; prompt: string }> {
  const { workspace, sessionId, session } = context;
  const { role } = launch;
  await settleDrafts(context);
  await endUnstarted(context, target.plan);
  const request = { role, note: target.note, session: sessionId };
  let step: Step | undefined;
  let evidence!: Evidence;
  const state = await changePlan(workspace, target.plan, async (state) => {
    const chosen = state.steps.find((each) => each.step.key === target.note);
    step = chosen?.step;
    const refuseUnlessDue = (known: Partial<Evidence>): void => {
      const refusal = dispatchRefusal(state, { ...request, ...known });
      if (refusal) throw new Refusal(refusal);
    };
    // Try the cheap refusals first, to avoid a snapshot.
    refuseUnlessDue({ drifted: true });
    // An agent with no id yet is known only by its type, so two of one type cannot be told apart.
    if (openRuns(session).some((run) => !run.agent && run.type === launch.type)) {
      throw new Refusal(
        `Another ${role} is just starting. Dispatch this one in your next message.`,
      );
    }
    const { evidenceFor } = await import("./dispatch_evidence.ts");
    evidence = await evidenceFor(workspace, state, role, chosen);
    refuseUnlessDue(evidence);
    return { events: [dispatchOf(state.plan, step, launch.id, request, evidence)] };
  });
  const repos = step?.repos ?? [];
  const watched = role === "executor" &&
    { check: step?.check, seen: evidence.trees, reliances: evidence.reliances ?? [] };
  const at = workspace.env.now().getTime();
  const run = openRun({ ...launch, ...target, repos, at, ...watched });
  markEnded(session, ({ plan }) => plan === run.plan);
  session.runs.push(run);
  session.witnessed[run.plan] = run.id;
  attach(session, run.plan);
  markWorked(session, run);
  const prompt = role === "executor"
    ? executorBrief(workspace, state, step!)
    : reviewerPrompt(workspace, state, step, evidence.packet?.text);
  return { run, step, prompt };
}
