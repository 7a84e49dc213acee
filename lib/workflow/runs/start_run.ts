// Starts a run: checks that it is this agent's turn, records the dispatch, and writes the prompt.
import { Refusal } from "../../base/errors.ts";
import { noteHistory } from "../../ledger/history.ts";
import { sameHash } from "../../plans/notes/content_hash.ts";
import { FINAL, hasMaster, MASTER } from "../../plans/notes/files.ts";
import { hasOrder, sharedRepos } from "../../plans/state/order.ts";
import type { Plan, Step } from "../../plans/state/plan.ts";
import {
  dispatchOf,
  isFinalReviewDue,
  type PlanState,
  stepStateOf,
} from "../../plans/state/state.ts";
import { attach } from "../../plans/store/attachment.ts";
import { readHistoryOrEmpty } from "../../plans/store/histories.ts";
import { loadPlan } from "../../plans/store/load.ts";
import type { Mention } from "../../plans/store/mention.ts";
import { RUNNER_PREFIX } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { changePlan } from "../recording/change_plan.ts";
import { markEnded, markWorked, type SessionContext } from "../session.ts";
import type { Evidence } from "./dispatch_evidence.ts";
import { dispatchRefusal, type DispatchRequest } from "./dispatch_rules.ts";
import { endRunning } from "./end_run.ts";
import { type Launch, type OpenRun, openRun } from "./run.ts";

/** Ends runs that are in the ledger but not in the session, because their start was killed. */
async function endUnstarted(
  { workspace, sessionId, session }: SessionContext,
  plan: string,
): Promise<void> {
  const lost = (await readHistoryOrEmpty(workspace, plan)).running.filter((each) =>
    each.session === sessionId && !session.runs.some(({ id }) => id === each.run)
  );
  if (!lost.length) return;
  await changePlan(workspace, plan, (state) => {
    if (state.plan.damage) return {};
    return { events: lost.flatMap(({ run }) => endRunning(state, run, "it never started")) };
  });
}

/** Whether all that happened between two readings of a plan is work on steps in other repos. */
function isUndisturbed(before: Plan, after: Plan, key: string): boolean {
  const was = before.steps.find((step) => step.key === key);
  const is = after.steps.find((step) => step.key === key);
  if (!was || !is || !sameHash(was.hash, is.hash)) return false;
  const shared = sharedRepos(after, key, is.repos);
  const elsewhere = after.steps.filter((step) =>
    step !== is && !sharedRepos(after, step.key, step.repos).some((repo) => shared.includes(repo))
  );
  return after.history.entries.slice(before.history.entries.length).every((entry) =>
    entry.kind === "committed"
      ? !shared.includes(entry.repo)
      : "note" in entry && elsewhere.some((step) => step.key === entry.note)
  );
}

/** Records the dispatch with the code as the agent finds it, or throws a `Refusal`. */
async function recordStart(
  workspace: Workspace,
  id: string,
  request: DispatchRequest,
  run: string,
): Promise<{ state: PlanState; evidence: Evidence }> {
  const refuseUnlessDue = (state: PlanState, known: Partial<Evidence>): void => {
    const refusal = dispatchRefusal(state, { ...request, ...known });
    if (refusal) throw new Refusal(refusal);
  };
  const gather = async (state: PlanState): Promise<Evidence> => {
    const { evidenceFor } = await import("./dispatch_evidence.ts");
    // The modules that are needed next are loaded while git works.
    const [evidence] = await Promise.all([
      evidenceFor(workspace, state, request),
      import("../recording/journal_entries.ts"),
      import("./prompts.ts"),
    ]);
    return evidence;
  };
  let evidence: Evidence | undefined;
  const record = (early?: { plan: Plan; evidence: Evidence }): Promise<PlanState> =>
    changePlan(workspace, id, async (state) => {
      const { plan } = state;
      if (request.role === "reviewer" && request.note === MASTER && isFinalReviewDue(state)) {
        request.note = FINAL;
      }
      // Try the cheap refusals first, to avoid a snapshot.
      refuseUnlessDue(state, { uncovered: true });
      // If steps can run in parallel, the snapshots are taken outside the lock, which other agents
      // need. A second call of `record` then records them.
      if (!early && hasOrder(plan) && ![MASTER, FINAL].includes(request.note)) return {};
      const { reviewerForDispatch } = await import("./reviewer_definition.ts");
      const reviewer = await reviewerForDispatch(workspace, plan, request.role);
      evidence = early && isUndisturbed(early.plan, plan, request.note)
        ? early.evidence
        : await gather(state);
      refuseUnlessDue(state, evidence);
      const { recordDispatch } = await import("./dispatch_record.ts");
      return { events: recordDispatch(workspace, plan, request, { run, reviewer }, evidence) };
    });
  const first = await record();
  const state = evidence
    ? first
    : await record({ plan: first.plan, evidence: await gather(first) });
  return { state, evidence: evidence! };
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
  target: Mention,
  launch: Launch,
): Promise<{ run: OpenRun; step?: Step; prompt: string }> {
  const { workspace, sessionId, session } = context;
  const { role } = launch;
  await settleDrafts(context);
  await endUnstarted(context, target.plan);
  const request = { role, note: target.note, session: sessionId };
  const { state, evidence } = await recordStart(workspace, target.plan, request, launch.id);
  const step = stepStateOf(state, target.note)?.step;
  const { note } = request;
  const forExecutor = role === "executor" && {
    firstRun: noteHistory(state.plan.history, note).dispatches[0].run,

    reliances: evidence.reliances ?? [],
  };
  const at = workspace.env.now().getTime();
  const assigned = { plan: target.plan, note, repos: step?.repos ?? [], check: step?.check };
  const { folders, staged } = evidence;
  const run = openRun({ ...launch, ...assigned, at, folders, staged, ...forExecutor });
  markEnded(session, ({ plan, id }) => plan === run.plan && !dispatchOf(state, id));
  session.runs.push(run);
  session.witnessed[run.plan] = run.id;
  const isNew = !session.plans.includes(run.plan);
  attach(session, run.plan);
  // The runner changes nothing in the person's checkout, where the person goes on working.
  if (isNew && !(evidence.folders && sessionId.startsWith(RUNNER_PREFIX))) {
    const { watchRepos } = await import("../../evidence/coverage/watch.ts");
    await watchRepos(workspace, sessionId, { attaching: run.plan });
  }
  markWorked(session, run);
  const { promptFor } = await import("./prompts.ts");
  return { run, step, prompt: promptFor(workspace, state, request, evidence) };
}
