// Ends runs that made no report. Their steps can run again, at no cost in rounds.
import { unlessFailed } from "../../base/errors.ts";
import type { Cost, ExecutorWork, LedgerEvent } from "../../ledger/events.ts";
import { nextAdvice } from "../../plans/state/advice.ts";
import { dispatchOf, type PlanState } from "../../plans/state/state.ts";
import { loadState } from "../../plans/store/load.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { changePlan } from "../recording/change_plan.ts";
import { markEnded, openRuns, type SessionContext } from "../session.ts";
import type { OpenRun, Run } from "./run.ts";

export const NO_REPORT = "it ended without a report";

/** The event that ends a run, if it is still at work. A later report from it is not filed. */
export function endRunning(
  state: PlanState,
  id: string,
  why: string,
  facts: Cost & ExecutorWork = {},
): LedgerEvent[] {
  const dispatch = dispatchOf(state, id);
  return dispatch ? [{ kind: "ended", run: id, note: dispatch.note, why, ...facts }] : [];
}

/** Returns an event with the cost of a run that something else ended before its cost was known. */
export function lateCost({ plan }: PlanState, { id, note }: Run, cost: Cost): LedgerEvent[] {
  // A hook that was killed after it filed the report has left the run open in its session.
  const isCounted = plan.history.ends.some(({ tokens, run }) => tokens && run === id);
  if (plan.damage || !cost.tokens || isCounted) return [];
  return [{ kind: "ended", run: id, note, why: "it went on after its run was ended", ...cost }];
}

/** Ends the chosen open runs, in the ledger and in the session. `known` is what each cost. */
export async function endRuns(
  context: SessionContext,
  why: string,
  chosen: (run: OpenRun) => boolean,
  known?: Cost,
): Promise<void> {
  const { workspace, session } = context;
  for (const run of openRuns(session).filter(chosen)) {
    const cost = await (await import("./run_cost.ts")).costOfRun(context, run, known);
    const { plan } = await changePlan(workspace, run.plan, async (state) => {
      if (!dispatchOf(state, run.id) || state.plan.damage) {
        return { events: lateCost(state, run, cost) };
      }
      if (run.role === "reviewer") return { events: endRunning(state, run.id, why, cost) };
      const { recordExecutorWork } = await import("../../evidence/coverage/executor_work.ts");
      const work = await recordExecutorWork(workspace, state.plan, run, []);
      return { events: endRunning(state, run.id, why, { ...cost, ...work }) };
    });
    markEnded(session, ({ id }) => id === run.id);
    await (await import("./after_run.ts")).inspectCheckoutAfter(workspace, plan, run);
  }
}

/** What the orchestrator is told when a run has ended, with a report or without. */
export async function afterRun(workspace: Workspace, run: Run): Promise<string> {
  const state = await loadState(workspace, run.plan);
  const last = state.plan.history.ends.findLast((end) => end.run === run.id);
  const why = last?.kind === "ended" && last.why !== NO_REPORT ? `: ${last.why}` : "";
  const unfiled = last?.kind === "ended"
    ? `The ${run.role} left no report, so nothing was filed${why}. `
    : "";
  const withheld = last?.kind === "review" && last.withheld
    ? `The approval does not count. ${last.text} `
    : "";
  // Do not advise closing while a change is unreviewed. If this lookup fails, `plan:close` reports
  // why.
  const uncovered = state.next.do === "close" &&
    await unlessFailed(async () =>
      await (await import("../lifecycle/closing.ts")).describeUnreviewedCode(workspace, state)
    );
  return `vaultgate: ${unfiled}${withheld}Next for ${run.plan}: ${uncovered || nextAdvice(state)}`;
}
