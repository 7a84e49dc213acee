// Turns an agent's final message into a section of its note and a receipt.
import { digest } from "../../base/digest.ts";
import { unlessFailed } from "../../base/errors.ts";
import { clip, oneLine, timestamp } from "../../base/text.ts";
import { checkEvidence } from "../../evidence/checks/evidence.ts";
import type { ExecutorOutcome } from "../../evidence/checks/outcome.ts";
import { wantedChecks } from "../../evidence/checks/wanted.ts";
import { savedPacket } from "../../evidence/packets/saved.ts";
import { objectToSecrets } from "../../evidence/secrets/approval.ts";
import {
  type Cost,
  KEPT_TEXT,
  type ListedFile,
  type Report,
  type Review,
  type Trees,
} from "../../ledger/events.ts";
import { isFeedbackStep } from "../../ledger/history.ts";
import { quote } from "../../markdown/sections.ts";
import { descriptionsIn } from "../../plans/notes/descriptions.ts";
import { FINAL, MASTER } from "../../plans/notes/files.ts";
import { remarksOf, subjectIn } from "../../plans/notes/remarks.ts";
import { type Verdict, VERDICT_WORDS } from "../../plans/notes/verdict.ts";
import { fileOf, type Step } from "../../plans/state/plan.ts";
import { gateOf } from "../../plans/state/review_state.ts";
import { dispatchOf, type PlanState, stepStateOf } from "../../plans/state/state.ts";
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

/** The rest of a message that opens with one of the words and a colon. */
function textAfter(words: string, message: string): string | undefined {
  const opening = new RegExp(`^[^\\p{L}\\p{N}]{0,20}(?:${words})[*_]{0,2} ?[:：][*_]{0,2}`, "iu")
    .exec(message);
  return opening ? message.slice(opening[0].length).trim() : undefined;
}

/** Why an agent cannot go on. A question blocks it too. */
export function blockerIn(report: string): string | undefined {
  const text = textAfter("BLOCKED|QUESTION", report);
  return text && clip(oneLine(text), 500);
}

export function questionIn(report: string): string | undefined {
  return clip(textAfter("QUESTION", report) ?? "", KEPT_TEXT) || undefined;
}

/** Drops messages that a later one contains. An agent that is sent back often repeats itself. */
function withoutRepeats(messages: string[]): string[] {
  return messages.filter((message, at) =>
    !messages.slice(at + 1).some((later) => oneLine(later).includes(oneLine(message)))
  );
}

interface SignedReport {
  receipt: Omit<Report, "kind">;
  /** All that the agent said, including the messages that were sent back. */
  text: string;
  /** The paragraphs for the note: who wrote it and when, then the text as a quote. */
  signed: string[];
}

/** Builds the parts that an executor's report and a review have in common. */
async function signReport(
  { env }: Workspace,
  { id, note, agent = "", type, earlier }: OpenRun,
  { text: last, model, tokens, seconds, usd }: AgentReport,
  state: PlanState,
): Promise<SignedReport> {
  const text = withoutRepeats([...earlier, last]).join("\n\n");
  const reviews = { [MASTER]: state.master, [FINAL]: state.final }[note] ??
    stepStateOf(state, note)?.reviews;
  const round = reviews ? reviews.rounds + 1 : 0;
  const author = model ? `${type} (${oneLine(model)})` : type;
  const report = await digest(last);
  return {
    receipt: { run: id, note, agent, type, model, round, report, tokens, seconds, usd },
    text,
    signed: [`Round ${round}, by ${author}, ${timestamp(env.now())}.`, quote(text)],
  };
}

export async function executorChange(
  workspace: Workspace,
  run: ExecutorRun,
  report: AgentReport,
  state: PlanState,
  { trees, changed, check, lines }: ExecutorOutcome,
): Promise<Change> {
  const { receipt, text, signed } = await signReport(workspace, run, report, state);
  const blocked = blockerIn(report.text);
  const heading = blocked === undefined ? "Execution Log" : "Blocker";
  const body = [...blocked === undefined ? lines : [], ...signed].join("\n\n");
  return {
    sections: [{ note: fileOf(state.plan, run.note), heading, body }],
    events: [{
      kind: "report",
      ...receipt,
      blocked,
      question: questionIn(report.text),
      subject: subjectIn(text),
      trees,
      changed,
      check,
    }],
  };
}

/**
 * Whether approving a plan's only step, or one that mends its pull request, makes a final review
 * unnecessary, because it covers the same code and the same checks.
 */
async function standsForFinalReview(
  workspace: Workspace,
  { plan, quick }: PlanState,
  step: Step,
  trees: Trees,
  files: ListedFile[],
): Promise<boolean> {
  const isOnlyStep = !quick && plan.steps.length === 1 && !plan.history.addedSteps.length;
  if (!isOnlyStep && !isFeedbackStep(plan.history, step.key)) return false;
  const commands = wantedChecks(workspace, plan, step).map(({ command }) => command);
  if (!wantedChecks(workspace, plan).every(({ command }) => commands.includes(command))) {
    return false;
  }
  const { showsAllThatShips } = await import("../../evidence/packets/final.ts");
  return await unlessFailed(() => showsAllThatShips(workspace, plan, trees, files)) ?? false;
}

/**
 * Builds the section and receipt of a review, with `paragraphs` under its verdict. Any `findings`
 * become a new last step.
 */
export function changeForReview(
  state: PlanState,
  review: Review,
  paragraphs: string[],
  findings?: string,
): Change {
  const { note, verdict } = review;
  const step = findings === undefined ? undefined : findingsStep(state, findings);
  const word = verdict === "unclear" ? "unclear" : VERDICT_WORDS[gateOf({ key: note })][verdict];
  const heading = { [MASTER]: "Plan Review", [FINAL]: "Final Review" }[note] ?? "Review";
  const body = [`Verdict: **${word}**`, ...paragraphs].join("\n\n");
  return {
    sections: [{ note: fileOf(state.plan, note), heading, body }, ...step ? [step.section] : []],
    events: [{ ...review, added: step?.added }],
  };
}

export async function reviewerChange(
  workspace: Workspace,
  run: ReviewerRun,
  report: AgentReport,
  state: PlanState,
  said: Verdict,
): Promise<Change> {
  const { receipt, text, signed } = await signReport(workspace, run, report, state);
  const dispatch = dispatchOf(state, run.id)!;
  const target = stepStateOf(state, run.note);
  // A plan review is about no code, so its receipt approves none.
  const trees = run.note === MASTER ? undefined : dispatch.trees ?? {};
  // The checks are evaluated now, so that a check that the reviewer ran counts.
  const checks = trees && await checkEvidence(workspace, state.plan, target?.step, trees);
  const approvesCode = checks !== undefined && said === "approved";
  // A packet that is lost covers nothing, so its changes need another review.
  const files = approvesCode && savedPacket(workspace, run.plan, run.id)?.listed || [];
  const secrets = approvesCode ? await objectToSecrets(workspace, state.plan, files) : [];
  const objections = approvesCode ? [...checks.objections, ...secrets].map(oneLine) : [];
  const verdict = objections.length ? "changes" : said;
  const { judged } = dispatch;
  const review: Review = {
    kind: "review",
    ...receipt,
    verdict,
    judged,
    trees,
    ...remarksOf(text, said),
  };
  if (checks?.results.length) review.checks = checks.results;
  if (objections.length) review.withheld = true;
  const findings = objections.join("\n") || text;
  if (verdict === "changes") review.text = clip(findings, KEPT_TEXT);
  if (verdict === "approved" && trees) {
    review.files = files;
    review.descriptions = descriptionsIn(text);
    if (target && await standsForFinalReview(workspace, state, target.step, trees, review.files)) {
      review.final = true;
    }
  }
  // A failed check or a secret needs an executor, but a check that has not run does not.
  const needsWork = !objections.length || checks?.failed || secrets.length > 0;
  const addsStep = run.note === FINAL && verdict === "changes" && needsWork;
  const why = objections.length
    ? [`The reviewer approved, but the evidence does not allow it. ${objections.join(" ")}`]
    : [];
  return changeForReview(state, review, [...why, ...signed], addsStep ? findings : undefined);
}
