// Files an executor's or a reviewer's final message, or says why the agent must go back first.
import { explain, isExpected, unlessFailed } from "../../base/errors.ts";
import { maskSecrets } from "../../base/secrets.ts";
import { clip, oneLine } from "../../base/text.ts";
import { hideValuesOf } from "../../base/variables.ts";
import { describeCheckStatus } from "../../evidence/checks/judgement.ts";
import { blocksApproval, checkStatuses } from "../../evidence/checks/status.ts";
import { findUnreadParts, listParts } from "../../evidence/packets/reading.ts";
import { savedPacket } from "../../evidence/packets/saved.ts";
import type { Cost, LedgerEvent } from "../../ledger/events.ts";
import { quote } from "../../markdown/sections.ts";
import { explainVerdict, VERDICT_WORDS } from "../../plans/notes/verdict.ts";
import { checkCall } from "../../plans/state/advice.ts";
import { fileOf, type Plan } from "../../plans/state/plan.ts";
import { gateOf } from "../../plans/state/review_state.ts";
import { dispatchOf, type PlanState } from "../../plans/state/state.ts";
import { loadPlan } from "../../plans/store/load.ts";
import { type Change, changePlan } from "../recording/change_plan.ts";
import { markEnded, markWorked, type SessionContext } from "../session.ts";
import { inspectCheckoutAfter } from "./after_run.ts";
import { endRunning, lateCost, NO_REPORT } from "./end_run.ts";
import { modelNotice } from "./models.ts";
import { blockerIn, executorChange, type Message, reviewerChange } from "./receipts.ts";
import { type ExecutorRun, type OpenRun, REPORT_LIMIT, type ReviewerRun } from "./run.ts";
import { costOfRun } from "./run_cost.ts";

/** How often an agent is sent back: to restate its verdict, to read the diff, or to run its check. */
const RETURNS = { verdict: 2, reading: 3, check: 1 };
const NOT_READ =
  "it approved without reading the whole diff. Dispatch it again, or if the change is too large to read, ask the user";

type Filing = { filed: true; notice?: string } | { filed: false; sendBack: string };

/** Why the agent is sent back, or else the change to file for it. */
type Decision = string | ((state: PlanState) => Change | Promise<Change>);

/** Saves the text of a report that cannot count, without a receipt. */
function lateReport(
  message: Message,
  { plan }: PlanState,
  why: string,
  events: LedgerEvent[],
): Change {
  const { workspace: { env }, run } = message;
  env.warn(`The ${run.role}'s report on ${run.note} got no receipt. ${plan.damage ?? why}`);
  const text = [...run.earlier, message.text].join("\n\n");
  if (plan.damage || !text.trim()) return { events };
  const body = `From the ${run.type}. It does not count. ${oneLine(why)}\n\n${quote(text)}`;
  return { sections: [{ note: fileOf(plan, run.note), heading: "Late report", body }], events };
}

function decideOnReview(message: Message, run: ReviewerRun): Decision {
  const gate = gateOf({ key: run.note });
  const { verdict, because } = explainVerdict(message.text, gate);
  if (verdict === "unclear" && run.earlier.length < RETURNS.verdict) {
    run.earlier.push(message.text);
    const cause = because ? `, because of the line "${clip(because, 200)}"` : "";
    const { approved, changes } = VERDICT_WORDS[gate];
    return `your verdict is unclear${cause}. Your review is kept. Answer with the verdict alone: ${approved} or ${changes}.`;
  }
  // A rejection needs no reading. A packet that is lost covers nothing.
  const packet = verdict === "approved"
    ? savedPacket(message.workspace, run.plan, run.id)
    : undefined;
  const unread = findUnreadParts(packet ?? {}, run.agent ?? "");
  if (!unread.length) {
    return (state) => reviewerChange(message, state, verdict, packet?.listed ?? []);
  }
  run.readingReturns = (run.readingReturns ?? 0) + 1;
  if (run.readingReturns > RETURNS.reading) {
    const why = "It did not read the whole diff.";
    return (state) =>
      lateReport(message, state, why, endRunning(state, run.id, NOT_READ, message.cost));
  }
  return [
    "you have not read the whole diff, so your approval does not count yet. Open each of these with the Read tool, " +
    "to its end. The shell does not count. Then give your verdict and your reasons again.",
    ...listParts(unread),
  ].join("\n");
}

async function decideOnReport(message: Message, run: ExecutorRun, plan: Plan): Promise<Decision> {
  const { workspace, text, cost } = message;
  const { recordExecutorWork } = await import("../../evidence/coverage/executor_work.ts");
  try {
    const work = await recordExecutorWork(workspace, plan, run, run.repos);
    const step = plan.steps.find(({ key }) => key === run.note);
    const statuses = step ? await checkStatuses(workspace, plan, step, work.trees) : [];
    const blocking = statuses.filter(blocksApproval).map((each) =>
      describeCheckStatus(workspace, each)
    );
    if (!blocking.length || blockerIn(text) !== undefined || run.earlier.length >= RETURNS.check) {
      return (state) => executorChange(message, state, work, statuses);
    }
    run.earlier.push(text);
    const call = checkCall(plan, run.note);
    const how = `Run \`${call}\`, which also waits for a run that is under way, and fix what ` +
      'fails. Your report is kept, so then say only what is new. If it cannot pass, open with "BLOCKED:".';
    return `${blocking.join(" ")} ${how}`;
  } catch (error) {
    if (!isExpected(error)) throw error;
    const reason = explain(error);
    return (state) => {
      const ended = endRunning(state, run.id, "its code could not be recorded", cost);
      return lateReport(message, state, reason, [...ended, { kind: "blocker", reason }]);
    };
  }
}

/** `given` is the agent's final message, with the cost of the whole run so far if that is known. */
export async function fileReport(
  context: SessionContext,
  run: OpenRun,
  given: Cost & { text: string; model: string },
): Promise<Filing> {
  const { workspace, session } = context;
  const cost = await costOfRun(context, run, given);
  const plan = await loadPlan(workspace, run.plan);
  const checks = [
    ...Object.values(workspace.config.checks),
    ...plan.steps.flatMap(({ check }) => check ?? []),
  ];
  const masked = maskSecrets(workspace.env, hideValuesOf(checks, given.text.trim()));
  const message = { workspace, run, text: clip(masked, REPORT_LIMIT), model: given.model, cost };
  const decision = run.role === "reviewer"
    ? decideOnReview(message, run)
    : await decideOnReport(message, run, plan);
  if (typeof decision === "string") return { filed: false, sendBack: decision };
  const state = await changePlan(workspace, run.plan, (state) => {
    run.note = state.plan.renames.get(run.note) ?? run.note;
    if (!dispatchOf(state, run.id)) {
      const why = "Its run was ended from elsewhere.";
      return lateReport(message, state, why, lateCost(state, run, cost));
    }
    if (message.text || run.earlier.some(Boolean)) return decision(state);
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
  return { filed: true, notice: await modelNotice(workspace, given.model) };
}
