// Turns an agent's final message into a section of its note and a receipt.
import { digest } from "../../base/digest.ts";
import { unlessFailed } from "../../base/errors.ts";
import { clip, oneLine, timestamp } from "../../base/text.ts";
import { describeCheckStatus, judgeChecks, maskCommand } from "../../evidence/checks/judgement.ts";
import type { CheckScope, CheckStatus } from "../../evidence/checks/status.ts";
import { wantedChecks } from "../../evidence/checks/wanted.ts";
import {
  type Cost,
  type ExecutorWork,
  KEPT_TEXT,
  type ListedFile,
  type Report,
  type Review,
} from "../../ledger/events.ts";
import { isFeedbackStep } from "../../ledger/history.ts";
import { quote } from "../../markdown/sections.ts";
import { descriptionsIn } from "../../plans/notes/descriptions.ts";
import { FINAL, MASTER } from "../../plans/notes/files.ts";
import { remarksOf, subjectIn } from "../../plans/notes/remarks.ts";
import { type Verdict, VERDICT_WORDS } from "../../plans/notes/verdict.ts";
import { fileOf } from "../../plans/state/plan.ts";
import { gateOf } from "../../plans/state/review_state.ts";
import { dispatchOf, type PlanState, stepStateOf } from "../../plans/state/state.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Change } from "../recording/change_plan.ts";
import { findingsStep } from "./findings_step.ts";
import type { OpenRun } from "./run.ts";

/** The final message of a run, with its credentials masked. */
export interface Message {
  workspace: Workspace;
  run: OpenRun;
  text: string;
  model: string;
  cost: Cost;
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

/**
 * Builds what a report and a review have in common. `whole` is all that the agent said, with the
 * messages that were sent back, and `signed` has the paragraphs for the note.
 */
async function signMessage(
  { workspace, run, text, model, cost }: Message,
  state: PlanState,
): Promise<{ receipt: Omit<Report, "kind">; whole: string; signed: string[] }> {
  const { id, note, agent = "", type, earlier } = run;
  // An agent that is sent back often repeats itself, so drop a message that a later one contains.
  const whole = [...earlier, text].filter((message, at, all) =>
    !all.slice(at + 1).some((later) => oneLine(later).includes(oneLine(message)))
  ).join("\n\n");
  const reviews = { [MASTER]: state.master, [FINAL]: state.final }[note] ??
    stepStateOf(state, note)?.reviews;
  const round = reviews ? reviews.rounds + 1 : 0;
  const author = model ? `${type} (${oneLine(model)})` : type;
  return {
    receipt: { run: id, note, agent, type, model, round, report: await digest(text), ...cost },
    whole,
    signed: [`Round ${round}, by ${author}, ${timestamp(workspace.env.now())}.`, quote(whole)],
  };
}

export async function executorChange(
  message: Message,
  state: PlanState,
  work: ExecutorWork,
  statuses: CheckStatus[],
): Promise<Change> {
  const { receipt, whole, signed } = await signMessage(message, state);
  const blocked = blockerIn(message.text);
  const lines = statuses.map((status) => describeCheckStatus(message.workspace, status));
  const section = blocked === undefined
    ? { heading: "Execution Log", body: [...lines, ...signed].join("\n\n") }
    : { heading: "Blocker", body: signed.join("\n\n") };
  const first = statuses.find(({ result }) => result !== "passed") ?? statuses.at(0);
  const check = first && { command: maskCommand(first.check.command), result: first.result };
  const remarks = { blocked, question: questionIn(message.text), subject: subjectIn(whole) };
  return {
    sections: [{ note: fileOf(state.plan, receipt.note), ...section }],
    events: [{ kind: "report", ...receipt, ...remarks, ...work, check }],
  };
}

/**
 * Whether approving a plan's only step, or one that mends its pull request, makes a final review
 * unnecessary, because it covers the same code and the same checks.
 */
async function standsForFinalReview(scope: CheckScope, files: ListedFile[]): Promise<boolean> {
  const { workspace, plan, step, trees } = scope;
  const { history } = plan;
  const isOnlyStep = !history.quick && plan.steps.length === 1 && !history.addedSteps.length;
  if (!step || !isOnlyStep && !isFeedbackStep(history, step.key)) return false;
  const commands = wantedChecks(workspace, plan, step).map(({ command }) => command);
  if (wantedChecks(workspace, plan).some(({ command }) => !commands.includes(command))) {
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

/** `files` are the changes that the reviewer's packet listed. */
export async function reviewerChange(
  message: Message,
  state: PlanState,
  verdict: Verdict,
  files: ListedFile[],
): Promise<Change> {
  const { workspace, run: { id, note } } = message;
  const { receipt, whole, signed } = await signMessage(message, state);
  const { judged, trees = {} } = dispatchOf(state, id)!;
  const review: Review = {
    kind: "review",
    ...receipt,
    verdict,
    judged,
    ...remarksOf(whole, verdict),
  };
  const reject = (findings: string, addsStep: boolean): Change => {
    const rejection: Review = { ...review, verdict: "changes", text: clip(findings, KEPT_TEXT) };
    return changeForReview(state, rejection, signed, addsStep ? findings : undefined);
  };
  // A plan review is about no code, so its receipt approves none.
  if (note === MASTER) {
    return verdict === "changes" ? reject(whole, false) : changeForReview(state, review, signed);
  }
  // The checks are judged now, so that a check that the reviewer ran counts.
  const scope = { workspace, plan: state.plan, step: stepStateOf(state, note)?.step, trees };
  const checks = await judgeChecks(scope);
  const results = checks.statuses.map(({ target: { repo }, check, result }) => {
    return { repo, command: maskCommand(check.command), result };
  });
  review.trees = trees;
  if (results.length) review.checks = results;
  if (verdict === "changes") return reject(whole, note === FINAL);
  if (verdict === "unclear") return changeForReview(state, review, signed);
  const { objectToSecrets } = await import("../../evidence/secrets/approval.ts");
  const { objectToMarkers } = await import("../../evidence/packets/markers.ts");
  // The modules that are needed next are loaded while git works.
  const [secrets, markers] = await Promise.all([
    objectToSecrets(workspace, state.plan, files),
    objectToMarkers(workspace, state.plan, files),
    import("../recording/journal_entries.ts"),
  ]);
  const faults = [...secrets, ...markers];
  const objections = [...checks.objections, ...faults].map(oneLine);
  if (objections.length) {
    review.withheld = true;
    signed.unshift(
      `The reviewer approved, but the evidence does not allow it. ${objections.join(" ")}`,
    );
    // A failed check or a fault in a file needs an executor, but a check that has not run does not.
    const hasFailed = checks.pending.some(({ result }) => result === "failed");
    return reject(objections.join("\n"), note === FINAL && (hasFailed || faults.length > 0));
  }
  if (await standsForFinalReview(scope, files)) review.final = true;
  return changeForReview(state, { ...review, files, descriptions: descriptionsIn(whole) }, signed);
}
