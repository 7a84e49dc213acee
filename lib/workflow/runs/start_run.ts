// Starts a run: checks that it is this agent's turn, records the dispatch, and writes the prompt.
import { noteHistory } from "../../ledger/history.ts";
import { FINAL, hasMaster, MASTER } from "../../plans/notes/files.ts";
import type { Step } from "../../plans/state/plan.ts";
import { dispatchOf, isFinalReviewDue, stepStateOf } from "../../plans/state/state.ts";
import { attach } from "../../plans/store/attachment.ts";
import { readHistoryOrEmpty } from "../../plans/store/histories.ts";
import { loadPlan } from "../../plans/store/load.ts";
import type { Mention } from "../../plans/store/mention.ts";
import { RUNNER_PREFIX } from "../../workspace/sessions.ts";
import { changePlan } from "../recording/change_plan.ts";
import { markEnded, markWorked, type SessionContext } from "../session.ts";
import type { Evidence } from "./dispatch_evidence.ts";
import { refuseUnlessDue } from "./dispatch_rules.ts";
import { endRunning } from "./end_run.ts";
import { type Launch, type OpenRun, openRun } from "./run.ts";

/** Ends runs that are in the ledger but not in the session, because their start was killed. */
async function endUnstarted(context: SessionContext, plan: string): Promise<void> {
  const { workspace, sessionId, session } = context;
  const lost = (await readHistoryOrEmpty(workspace, plan)).running.filter((each) =>
    each.session === sessionId && !session.runs.some(({ id }) => id === each.run)
  );
  if (!lost.length) return;
  await changePlan(workspace, plan, (state) => {
    if (state.plan.damage) return {};
    return { events: lost.flatMap(({ run }) => endRunning(state, run, "it never started")) };
  });
}

/** Turns each draft whose master plan now exists into a plan, with its journal entry. */
export async function settleDrafts({ workspace, session }: SessionContext): Promise<void> {
  for (const id of session.drafts.filter((each) => hasMaster(workspace.vault, each))) {
    session.drafts = session.drafts.filter((each) => each !== id);
    if ((await readHistoryOrEmpty(workspace, id)).entries.every(({ kind }) => kind === "base")) {
      const { recordNewPlan } = await import("../recording/journal_entries.ts");
      await recordNewPlan(workspace, await loadPlan(workspace, id));
    }
  }
}

/**
 * Starts a run on a note, or throws a `Refusal` that says what to do instead. `prompt` is a
 * reviewer's whole prompt, or what to add to an executor's.
 */
export async function startRun(
  context: SessionContext,
  { plan, note }: Mention,
  launch: Launch,
): Promise<{ run: OpenRun; step?: Step; prompt: string }> {
  const { workspace, sessionId, session } = context;
  const { role } = launch;
  await settleDrafts(context);
  await endUnstarted(context, plan);
  let evidence: Evidence = {};
  const state = await changePlan(workspace, plan, async (state) => {
    if (role === "reviewer" && note === MASTER && isFinalReviewDue(state)) note = FINAL;
    const request = { role, note, session: sessionId };
    // Try the cheap refusals first, to avoid a snapshot.
    refuseUnlessDue(state, { ...request, uncovered: true });
    const { prepareDispatch } = await import("./dispatch_evidence.ts");
    // The modules that are needed next are loaded while git works.
    const [prepared] = await Promise.all([
      prepareDispatch(workspace, state, request, launch.id),
      import("../recording/journal_entries.ts"),
      import("./prompts.ts"),
    ]);
    evidence = prepared.evidence;
    return { events: prepared.events };
  });
  const step = stepStateOf(state, note)?.step;
  const { folders, staged, reliances = [] } = evidence;
  const firstRun = noteHistory(state.plan.history, note).dispatches[0].run;
  const at = workspace.env.now().getTime();
  const assigned = {
    plan,
    note,
    repos: step?.repos ?? [],
    check: step?.check,
    at,
    folders,
    staged,
  };
  const run = openRun({
    ...launch,
    ...assigned,
    ...role === "executor" && { firstRun, reliances },
  });
  markEnded(session, (each) => each.plan === plan && !dispatchOf(state, each.id));
  session.runs.push(run);
  session.witnessed[plan] = run.id;
  const isNew = !session.plans.includes(plan);
  attach(session, plan);
  // The runner changes nothing in the person's checkout, where the person goes on working.
  if (isNew && !(folders && sessionId.startsWith(RUNNER_PREFIX))) {
    const { watchRepos } = await import("../../evidence/coverage/watch.ts");
    await watchRepos(workspace, sessionId, { attaching: plan });
  }
  markWorked(session, run);
  const { promptFor } = await import("./prompts.ts");
  return { run, step, prompt: promptFor(workspace, state, run, evidence) };
}
