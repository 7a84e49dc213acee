// Files an executor's or a reviewer's final message, or says why the agent must go back first.
import { explain, isExpected, unlessFailed } from "../../base/errors.ts";
import { maskSecrets } from "../../base/secrets.ts";
import { clip, oneLine } from "../../base/text.ts";
import { hideValuesOf } from "../../base/variables.ts";
import { type ExecutorOutcome, outcomeOf } from "../../evidence/checks/outcome.ts";
import { findUnreadParts, listParts } from "../../evidence/packets/reading.ts";
import { savedPacket } from "../../evidence/packets/saved.ts";
import { quote } from "../../markdown/sections.ts";
import { MASTER } from "../../plans/notes/files.ts";
import { explainVerdict, VERDICT_WORDS } from "../../plans/notes/verdict.ts";
import { checkCall } from "../../plans/state/advice.ts";
import { fileOf } from "../../plans/state/plan.ts";
import { gateOf } from "../../plans/state/review_state.ts";
import { dispatchOf, type PlanState } from "../../plans/state/state.ts";
import { loadPlan } from "../../plans/store/load.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Change, changePlan } from "../recording/change_plan.ts";
import { markEnded, markWorked, type SessionContext } from "../session.ts";
import { inspectCheckoutAfter } from "./after_run.ts";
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

/** How often an agent is sent back: to restate its verdict, or to run its check. */
const RETURNS = { reviewer: 2, executor: 1 };

/** How often a reviewer that approves is sent back to read the rest of the diff. */
const READING_RETURNS = 3;
const NOT_RECORDED = "its code could not be recorded";
const NOT_READ =
  "it approved without reading the whole diff. Dispatch it again, or if the change is too large to read, ask the user";

export type Filing = { filed: true; notice?: string } | { filed: false; sendBack: string };

/** The change to file for an agent, and any reason to send the agent back first. */
interface Decision {
  sendBack?: string;
  change(state: PlanState): Change | Promise<Change>;
}

function decideOnReview(workspace: Workspace, run: ReviewerRun, report: AgentReport): Decision {
  const gate = gateOf({ key: run.note });
  const { verdict, because } = explainVerdict(report.text, gate);
  const cause = because ? `, because of the line "${clip(because, 200)}"` : "";
  const { approved, changes } = VERDICT_WORDS[gate];
  const sendBack =
    `your verdict is unclear${cause}. Your review is kept. Answer with the verdict alone: ${approved} or ${changes}.`;
  return {
    sendBack: verdict === "unclear" ? sendBack : undefined,
    change: (state) => reviewerChange(workspace, run, report, state, verdict),
  };
}

/** Says what a reviewer must still read before its approval counts. A rejection always counts. */
function explainUnread(
  workspace: Workspace,
  run: ReviewerRun,
  { text }: AgentReport,
): string | undefined {
  if (run.note === MASTER || explainVerdict(text, "step").verdict !== "approved") return;
  const unread = findUnreadParts(savedPacket(workspace, run.plan, run.id) ?? {}, run.agent ?? "");
  if (!unread.length) return;
  return [
    "you have not read the whole diff, so your approval does not count yet. Open each of these with the Read tool, " +
    "to its end. The shell does not count. Then give your verdict and your reasons again.",
    ...listParts(unread),
  ].join("\n");
}

/** Saves the text of a report that cannot count, without a receipt. */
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

async function decideOnReport(
  workspace: Workspace,
  run: ExecutorRun,
  report: AgentReport,
): Promise<Decision> {
  const plan = await loadPlan(workspace, run.plan);
  let outcome: ExecutorOutcome;
  try {
    outcome = await outcomeOf(workspace, run, plan);
  } catch (error) {
    if (!isExpected(error)) throw error;
    const reason = explain(error);
    const { tokens, seconds, usd } = report;
    const cost = { tokens, seconds, usd };
    const change = (state: PlanState): Change => ({
      ...lateReport(workspace, run, state, report.text, reason),
      events: [...endRunning(state, run.id, NOT_RECORDED, cost), { kind: "blocker", reason }],
    });
    return { change };
  }
  const isBlocked = outcome.blocking.length > 0 && blockerIn(report.text) === undefined;
  const call = checkCall(plan, run.note);
  const how = `Run \`${call}\`, which also waits for a run that is under way, and fix what ` +
    'fails. Your report is kept, so then say only what is new. If it cannot pass, open with "BLOCKED:".';
  return {
    sendBack: isBlocked ? `${outcome.blocking.join(" ")} ${how}` : undefined,
    change: (state) => executorChange(workspace, run, report, state, outcome),
  };
}

export async function fileReport(
  context: SessionContext,
  run: OpenRun,
  given: AgentReport,
): Promise<Filing> {
  const { workspace, session } = context;
  const cost = await costOfRun(context, run, given);
  const { steps } = await loadPlan(workspace, run.plan);
  const checks = [
    ...Object.values(workspace.config.checks),
    ...steps.flatMap(({ check }) => check ?? []),
  ];
  const text = clip(
    maskSecrets(workspace.env, hideValuesOf(checks, given.text.trim())),
    REPORT_LIMIT,
  );
  const report = { ...given, ...cost, text };
  const unread = run.role === "reviewer" ? explainUnread(workspace, run, report) : undefined;
  if (unread && run.role === "reviewer" && (run.readingReturns ?? 0) < READING_RETURNS) {
    run.readingReturns = (run.readingReturns ?? 0) + 1;
    return { filed: false, sendBack: unread };
  }
  const { sendBack, change } = run.role === "reviewer"
    ? decideOnReview(workspace, run, report)
    : await decideOnReport(workspace, run, report);
  if (sendBack && run.earlier.length < RETURNS[run.role]) {
    run.earlier.push(report.text);
    return { filed: false, sendBack };
  }
  const state = await changePlan(workspace, run.plan, (state) => {
    run.note = state.plan.renames.get(run.note) ?? run.note;
    if (!dispatchOf(state, run.id)) {
      const late = lateReport(workspace, run, state, text, "Its run was ended from elsewhere.");
      return { ...late, events: lateCost(state, run, cost) };
    }
    if (unread) {
      const late = lateReport(workspace, run, state, text, "It did not read the whole diff.");
      return { ...late, events: endRunning(state, run.id, NOT_READ, cost) };
    }
    if (text || run.earlier.some(Boolean)) return change(state);
    return { events: endRunning(state, run.id, NO_REPORT, cost) };
  });
  markEnded(session, ({ id }) => id === run.id);
  markWorked(session, run);
  await inspectCheckoutAfter(workspace, state.plan, run);
  if (state.quick && state.next.do === "close") {
    const { closePlan } = await import("../lifecycle/closing.ts");
    // Closing fails if the code changed during the review. The next advice then names the change.
    await unlessFailed(() => closePlan(workspace, state.plan.id, state.plan.title));
  }
  return { filed: true, notice: await modelNotice(workspace, report.model) };
}
