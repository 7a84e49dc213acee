// Files an executor's or a reviewer's final message, or says why the agent must go back first.
import { explain, isExpected, unlessFailed } from "../../base/errors.ts";
import { masked } from "../../base/secrets.ts";
import { clip, oneLine } from "../../base/text.ts";
import { type ExecutorOutcome, outcomeOf } from "../../evidence/checks/outcome.ts";
import { quote } from "../../markdown/sections.ts";
import { checkCall } from "../../plans/state/advice.ts";
import type { LedgerEvent } from "../../ledger/events.ts";
import { fileOf } from "../../plans/state/plan.ts";
import { gateOf } from "../../plans/state/review_state.ts";
import { dispatchOf, type PlanState } from "../../plans/state/state.ts";
import { loadPlan } from "../../plans/store/load.ts";
import { explainVerdict, VERDICT_WORDS } from "../../plans/notes/verdict.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Change, changePlan } from "../recording/change_plan.ts";
import { endRunning, lateCost, NO_REPORT } from "./end_run.ts";
import { modelNotice } from "./models.ts";
import {
  type AgentReport,
  blockerIn,
  executorChange,
  REPORT_LIMIT,
  reviewerChange,
} from "./receipts.ts";
import type { ExecutorRun, OpenRun, ReviewerRun } from "./run.ts";
import { costOfRun } from "./run_cost.ts";
import { markEnded, markWorked, type SessionContext } from "../session.ts";
import { recordOutsideWrites, recordWorktrees } from "./watch_commands.ts";

/** How often an agent is sent back: to restate its verdict, or to run its check. */
const RETURNS = { reviewer: 2, executor: 1 };

export type Filing = { filed: true; notice?: string } | { filed: false; sendBack: string };

/** What to file for an agent, and why to send it back first, if there is a reason. */
interface Ending {
  fault?: string;
  change(state: PlanState): Change | Promise<Change>;
}

function reviewerEnding(workspace: Workspace, run: ReviewerRun, report: AgentReport): Ending {
  const gate = gateOf({ key: run.note });
  const { verdict, because } = explainVerdict(report.text, gate);
  const cause = because ? `, because of the line "${clip(because, 200)}"` : "";
  const { approved, changes } = VERDICT_WORDS[gate];
  const fault =
    `your verdict is unclear${cause}. Your review is kept. Answer with the verdict alone: ${approved} or ${changes}.`;
  return {
    fault: verdict === "unclear" ? fault : undefined,
    change: (state) => reviewerChange(workspace, run, report, state, verdict),
  };
}

/** Keeps the text of a report that can get no receipt. */
function lateReport(
  { env }: Workspace,
  run: OpenRun,
  { plan }: PlanState,
  message: string,
  why: string,
): Change {
  env.warn(`The ${run.role}'s report on ${run.note} got no receipt. ${plan.damage ?? why}`);
  const text = [...run.earlier, message].join("\n\n");
  if (plan.damage || !text.trim()) return {};
  const body = `From the ${run.type}. It does not count. ${oneLine(why)}\n\n${quote(text)}`;
  return { sections: [{ note: fileOf(plan, run.note), heading: "Late report", body }] };
}

async function executorEnding(
  workspace: Workspace,
  run: ExecutorRun,
  report: AgentReport,
): Promise<Ending> {
  const plan = await loadPlan(workspace, run.plan);
  let outcome: ExecutorOutcome;
  let outside: string | undefined;
  try {
    if (report.commandsSince !== undefined) {
      run.commands.push([report.commandsSince, workspace.env.now().getTime()]);
    }
    if (!plan.damage) outside = await recordOutsideWrites(workspace, run, plan);
    recordWorktrees(workspace, run);
    outcome = await outcomeOf(workspace, run, plan);
  } catch (error) {
    if (!isExpected(error)) throw error;
    const reason = explain(error);
    const { tokens, seconds, usd } = report;
    const blocker: LedgerEvent = { kind: "blocker", reason };
    const change = (state: PlanState): Change => ({
      ...lateReport(workspace, run, state, report.text, reason),
      events: [
        ...endRunning(state, run.id, "its code could not be recorded", { tokens, seconds, usd }),
        blocker,
      ],
    });
    return { change };
  }
  const owes = outcome.owed.length > 0 && blockerIn(report.text) === undefined;
  const how =
    `Run \`${
      checkCall(plan, run.note)
    }\`, which also waits for a run that is under way, and mend what ` +
    'fails. Your report is kept, so then say only what is new. If it cannot pass, open with "BLOCKED:".';
  return {
    fault: [outside, owes && `${outcome.owed.join(" ")} ${how}`].filter(Boolean).join(" "),
    change: (state) => executorChange(workspace, run, report, state, outcome),
  };
}

/** Code that changed during the review keeps the plan open, and the next advice names it. */
async function closeQuick(workspace: Workspace, { plan }: PlanState): Promise<void> {
  const { closePlan } = await import("../rulings/closing.ts");
  await unlessFailed(() => closePlan(workspace, plan.id, plan.title));
}

export async function fileReport(
  context: SessionContext,
  run: OpenRun,
  given: AgentReport,
): Promise<Filing> {
  const { workspace, session } = context;
  const cost = await costOfRun(context, run, given);
  const report = {
    ...given,
    ...cost,
    text: clip(masked(workspace.env, given.text.trim()), REPORT_LIMIT),
  };
  const { fault, change } = run.role === "reviewer"
    ? reviewerEnding(workspace, run, report)
    : await executorEnding(workspace, run, report);
  if (fault && run.earlier.length < RETURNS[run.role]) {
    run.earlier.push(report.text);
    return { filed: false, sendBack: fault };
  }
  const state = await changePlan(workspace, run.plan, (state) => {
    run.note = state.plan.renames.get(run.note) ?? run.note;
    if (!dispatchOf(state, run.id)) {
      return {
        ...lateReport(workspace, run, state, report.text, "Its run was ended from elsewhere."),
        events: lateCost(state, run, cost),
      };
    }
    return report.text || run.earlier.some(Boolean)
      ? change(state)
      : { events: endRunning(state, run.id, NO_REPORT, cost) };
  });
  markEnded(session, ({ id }) => id === run.id);
  markWorked(session, run);
  if (state.quick && state.next.do === "close") await closeQuick(workspace, state);
  return { filed: true, notice: await modelNotice(workspace, report.model) };
}
