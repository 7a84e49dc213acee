// Turns an agent's final message into a section of its note and a receipt.
import { digest } from "../../base/digest.ts";
import { unlessFailed } from "../../base/errors.ts";
import { clip, oneLine, timestamp } from "../../base/text.ts";
import { checkEvidence } from "../../evidence/checks/evidence.ts";
import type { ExecutorOutcome } from "../../evidence/checks/outcome.ts";
import { wantedChecks } from "../../evidence/checks/wanted.ts";
import { savedPacket } from "../../evidence/packets/saved.ts";
import {
  type Cost,
  KEPT_TEXT,
  type ListedFile,
  type Report,
  type Review,
  type Trees,
} from "../../ledger/events.ts";
import { quote } from "../../markdown/sections.ts";
import { FINAL, MASTER } from "../../plans/notes/files.ts";
import { remarksOf } from "../../plans/notes/remarks.ts";
import { type Verdict, VERDICT_WORDS } from "../../plans/notes/verdict.ts";
import { fileOf, type Step } from "../../plans/state/plan.ts";
import { gateOf } from "../../plans/state/review_state.ts";
import { dispatchOf, type PlanState, reviewStateFor } from "../../plans/state/state.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Change } from "../recording/change_plan.ts";
import { findingsStep } from "./findings_step.ts";
import type { ExecutorRun, OpenRun, ReviewerRun } from "./run.ts";

/** Keeps one runaway report from filling the note. */
export const REPORT_LIMIT = 60_000;

/** An agent's final message. Its cost is that of the whole run so far. */
export interface AgentReport extends Cost {
  text: string;
  model: string;
}

export function blockerIn(report: string): string | undefined {
  const opening = /^[^\p{L}\p{N}]{0,20}BLOCKED[*_]{0,2} ?[:：][*_]{0,2}/iu.exec(report);
  return opening ? clip(oneLine(report.slice(opening[0].length)), 500) : undefined;
}

/** An agent that was sent back often says it all again. */
function withoutRepeats(messages: string[]): string[] {
  return messages.filter((message, at) =>
    !messages.slice(at + 1).some((later) => oneLine(later).includes(oneLine(message)))
  );
}

/** The receipt fields and the signed section that a report and a review have in common. */
async function receiptBase(
  { env }: Workspace,
  run: OpenRun,
  { text: last, model, tokens, seconds, usd }: AgentReport,
  state: PlanState,
): Promise<{
  receipt: Omit<Report, "kind">;
  text: string;
  section(heading: string, ...lead: string[]): Change["sections"];
}> {
  const { plan } = state;
  const { id, note, agent = "", type } = run;
  const text = withoutRepeats([...run.earlier, last]).join("\n\n");
  const listed = [plan.master, ...plan.steps].find(({ key }) => key === note);
  const round = note === FINAL
    ? state.final.rounds + 1
    : listed
    ? reviewStateFor(state, listed).rounds + 1
    : 0;
  const author = model ? `${type} (${oneLine(model)})` : type;
  const signed = [`Round ${round}, by ${author}, ${timestamp(env.now())}.`, quote(text)];
  return {
    text,
    receipt: {
      run: id,
      note,
      agent,
      type,
      model,
      round,
      report: await digest(last),
      tokens,
      seconds,
      usd,
    },
    section(heading, ...lead) {
      return [{ note: fileOf(plan, note), heading, body: [...lead, ...signed].join("\n\n") }];
    },
  };
}

export async function executorChange(
  workspace: Workspace,
  run: ExecutorRun,
  report: AgentReport,
  state: PlanState,
  { trees, changed, check, lines }: ExecutorOutcome,
): Promise<Change> {
  const { receipt, section } = await receiptBase(workspace, run, report, state);
  const blocked = blockerIn(report.text);
  const sections = blocked === undefined ? section("Execution Log", ...lines) : section("Blocker");
  return { sections, events: [{ kind: "report", ...receipt, blocked, trees, changed, check }] };
}

/** Whether the approval of a plan's only step has covered all that a final review would: the same code, and its checks. */
async function standsForFinalReview(
  workspace: Workspace,
  { plan, quick }: PlanState,
  step: Step,
  trees: Trees,
  files: ListedFile[],
): Promise<boolean> {
  if (quick || plan.steps.length > 1 || plan.history.addedSteps.length) return false;
  const commands = wantedChecks(workspace, plan, step).map(({ command }) => command);
  if (!wantedChecks(workspace, plan).every(({ command }) => commands.includes(command))) {
    return false;
  }
  const { showsAllThatShips } = await import("../../evidence/packets/final.ts");
  return await unlessFailed(() => showsAllThatShips(workspace, plan, trees, files)) ?? false;
}

export async function reviewerChange(
  workspace: Workspace,
  run: ReviewerRun,
  report: AgentReport,
  state: PlanState,
  said: Verdict,
): Promise<Change> {
  const { receipt, text, section } = await receiptBase(workspace, run, report, state);
  const dispatch = dispatchOf(state, run.id)!;
  const target = state.steps.find(({ step }) => step.key === run.note);
  // A plan review is about no code, so its receipt approves none.
  const trees = run.note === MASTER ? undefined : dispatch.trees ?? {};
  // Judged now, so that a run that the reviewer made counts.
  const checks = trees && await checkEvidence(workspace, state.plan, target?.step, trees);
  const against = checks && said === "approved" ? checks.objections.map(oneLine) : [];
  const verdict = against.length ? "changes" : said;
  const review: Review = {
    kind: "review",
    ...receipt,
    verdict,
    judged: dispatch.judged,
    trees,
    ...remarksOf(text, said),
  };
  if (checks?.results.length) review.checks = checks.results;
  if (against.length) review.withheld = true;
  if (verdict === "changes") review.text = clip(against.join("\n") || text, KEPT_TEXT);
  if (verdict === "approved" && trees) {
    // A packet that is lost covers nothing, so its changes need another review.
    review.files = savedPacket(workspace, run.plan, run.id)?.listed ?? [];
    if (target && await standsForFinalReview(workspace, state, target.step, trees, review.files)) {
      review.final = true;
    }
  }
  // A check that has yet to be run needs no executor. One that failed does.
  const needsWork = !against.length || checks?.failed;
  const step = run.note === FINAL && verdict === "changes" && needsWork
    ? findingsStep(state, against.join("\n") || text)
    : undefined;
  review.added = step?.added;
  const word = verdict === "unclear"
    ? "unclear"
    : VERDICT_WORDS[gateOf({ key: run.note })][verdict];
  const why = against.length
    ? [`The reviewer approved, but the evidence does not allow it. ${against.join(" ")}`]
    : [];
  const heading = { [MASTER]: "Plan Review", [FINAL]: "Final Review" }[run.note] ?? "Review";
  return {
    sections: [...section(heading, `Verdict: **${word}**`, ...why)!, ...step?.sections ?? []],
    events: [review],
  };
}
