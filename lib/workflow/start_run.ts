// Starts a run: checks that it is this agent's turn, records the dispatch, and writes the prompt.
import { Refusal } from "../base/errors.ts";
import { attach } from "../plans/attachment.ts";
import { FINAL, hasMaster, MASTER } from "../plans/files.ts";
import { ledgerOrEmpty, runningIn } from "../plans/ledger.ts";
import type { Mention } from "../plans/mention.ts";
import { dispatchesOn, type Step } from "../plans/plan.ts";
import { isFinalReviewDue } from "../plans/state.ts";
import { changePlan } from "./change_plan.ts";
import type { Evidence } from "./dispatch_evidence.ts";
import { dispatchRefusal } from "./dispatch_rules.ts";
import { endRunning } from "./end_run.ts";
import { type Launch, type OpenRun, openRun } from "./run.ts";
import { markEnded, markWorked, openRuns, type SessionContext } from "./session.ts";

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
    const reviewer = await (await import("./reviewer_definition.ts")).reviewerForDispatch(
      workspace,
      state.plan,
      role,
    );
    const { evidenceFor } = await import("./dispatch_evidence.ts");
    // What follows is loaded while git works.
    [evidence] = await Promise.all([
      evidenceFor(workspace, state, request),
      import("./journal_entries.ts"),
      import("./prompts.ts"),
    ]);
    refuseUnlessDue(evidence);
    const { recordDispatch } = await import("./dispatch_record.ts");
    return {
      events: recordDispatch(
        workspace,
        state.plan,
        request,
        { run: launch.id, reviewer },
        evidence,
      ),
    };
  });
  const repos = step?.repos ?? [];
  const watched = role === "executor" &&
    {
      firstRun: dispatchesOn(state.plan, request.note)[0].run,
      seen: evidence.trees,
      reliances: evidence.reliances ?? [],
    };
  const at = workspace.env.now().getTime();
  const run = openRun({
    ...launch,
    plan: target.plan,
    note: request.note,
    repos,
    check: step?.check,
    at,
    ...watched,
  });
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
  const { promptFor } = await import("./prompts.ts");
  return { run, step, prompt: promptFor(workspace, state, request, evidence.packet?.text) };
}
