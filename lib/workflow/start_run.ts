// Starts a run: checks that it is this agent's turn, records the dispatch, and writes the prompt.
import { Refusal } from "../base/errors.ts";
import { attach } from "../plans/attachment.ts";
import { canonical } from "../plans/content_hash.ts";
import { FINAL, hasMaster, MASTER } from "../plans/files.ts";
import { type Dispatch, KEPT_TEXT, ledgerOrEmpty, runningIn } from "../plans/ledger.ts";
import type { Mention } from "../plans/mention.ts";
import { coversOf, dispatchesOn, idsOf, type Plan, type Step } from "../plans/plan.ts";
import { isFinalReviewDue } from "../plans/state.ts";
import { machineId } from "../workspace/origin.ts";
import { changePlan } from "./change_plan.ts";
import type { Evidence } from "./dispatch_evidence.ts";
import { dispatchRefusal, type DispatchRequest } from "./dispatch_rules.ts";
import { endRunning } from "./end_run.ts";
import { finalPrompt } from "./final_review.ts";
import { executorBrief, reviewerPrompt } from "./prompts.ts";
import { reviewerForDispatch } from "./reviewer_definition.ts";
import { type Launch, type OpenRun, openRun } from "./run.ts";
import { markEnded, markWorked, openRuns, type SessionContext } from "./session.ts";

/** What each step's note asks for, unless a plan review has recorded just that. */
function unrecordedNotes(plan: Plan): Dispatch["notes"] {
  const recorded = dispatchesOn(plan, MASTER).flatMap(({ notes }) => notes ?? []);
  return plan.steps.filter(({ exists, frozen }) => exists && !frozen)
    .map(({ key, planned }) => ({ note: key, text: canonical(planned).slice(0, KEPT_TEXT) }))
    .filter(({ note, text }) => !recorded.some((each) => each.note === note && each.text === text));
}

/** The dispatch as the ledger records it. */
function dispatchOf(
  plan: Plan,
  step: Step | undefined,
  run: string,
  { role, note: key, session }: DispatchRequest,
  { trees, packet }: Evidence,
  origin: string,
): Dispatch {
  const note = step ?? plan.master;
  const isNew = key !== FINAL &&
    !dispatchesOn(plan, key).some(({ judged }) => judged.plan === note.hash.plan);
  return {
    ...{ kind: "dispatch", run, role, note: key, session, judged: note.hash, trees, origin },
    ...step
      ? { repos: step.repos }
      : key === MASTER && { steps: idsOf(plan.steps), notes: unrecordedNotes(plan) },
    covers: key === FINAL ? undefined : coversOf(note),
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
    if ((await ledgerOrEmpty(workspace, id)).every(({ kind }) => kind === "base")) {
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
    if (role === "reviewer" && target.note === MASTER && isFinalReviewDue(state)) {
      request.note = FINAL;
    }
    step = state.plan.steps.find(({ key }) => key === target.note);
    const refuseUnlessDue = (known: Partial<Evidence>): void => {
      const refusal = dispatchRefusal(state, { ...request, ...known });
      if (refusal) throw new Refusal(refusal);
    };
    // Try the cheap refusals first, to avoid a snapshot.
    refuseUnlessDue({ uncovered: true });
    // An agent with no id yet is known only by its type, so two of one type cannot be told apart.
    if (openRuns(session).some((run) => !run.agent && run.type === launch.type)) {
      throw new Refusal(
        `Another ${role} is just starting. Dispatch this one in your next message.`,
      );
    }
    const reviewer = await reviewerForDispatch(workspace, state.plan, role);
    const { evidenceFor } = await import("./dispatch_evidence.ts");
    evidence = await evidenceFor(workspace, state, request);
    refuseUnlessDue(evidence);
    const { base, packet } = evidence;
    if (packet) {
      (await import("../evidence/packet_files.ts")).savePacket(
        workspace,
        target.plan,
        launch.id,
        packet,
      );
    }
    const dispatch = {
      ...dispatchOf(state.plan, step, launch.id, request, evidence, machineId(workspace)),
      reviewer,
    };
    return { events: base ? [base, dispatch] : [dispatch] };
  });
  const repos = step?.repos ?? [];
  const watched = role === "executor" &&
    { check: step?.check, seen: evidence.trees, reliances: evidence.reliances ?? [] };
  const at = workspace.env.now().getTime();
  const run = openRun({ ...launch, plan: target.plan, note: request.note, repos, at, ...watched });
  markEnded(session, ({ plan }) => plan === run.plan);
  session.runs.push(run);
  session.witnessed[run.plan] = run.id;
  const isNew = !session.plans.includes(run.plan);
  attach(session, run.plan);
  if (isNew) {
    await (await import("../evidence/watch.ts")).watchRepos(workspace, sessionId, {
      attaching: run.plan,
    });
  }
  markWorked(session, run);
  const prompt = role === "executor"
    ? executorBrief(workspace, state, step!)
    : run.note === FINAL
    ? finalPrompt(workspace, state, evidence.packet!.text)
    : reviewerPrompt(workspace, state, step, evidence.packet?.text);
  return { run, step, prompt };
}
