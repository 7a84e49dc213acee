// Tells the person what a pull request needs that no further pass would give it.
import { clip, listFiles, oneLine, someOf } from "../../base/text.ts";
import type { Finding } from "../../ledger/events.ts";
import { lastReportIn } from "../../plans/notes/parts.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { Survey } from "../../shipping/feedback/survey.ts";
import { subjectOf } from "../../shipping/messages.ts";
import { numberFindings, sortFindings } from "./findings.ts";

/** Says what each of the plan's last passes was for, and what its executor made of it. */
function describeTries(plan: Plan, most: number): string {
  return plan.history.feedback.slice(-most).map(({ added, findings }) => {
    const step = plan.steps.find(({ key }) => key === added.name);
    const report = step && (subjectOf(plan, step) ?? lastReportIn(step.parts, "log"));
    const titles = someOf(findings.map(({ title }) => title), 3);
    return `${added.name} (${titles}): "${clip(oneLine(report ?? ""), 200)}"`;
  }).join("; ");
}

export function describeCap(plan: Plan, left: Finding[], cap: number): string {
  const titles = someOf(left.map(({ title }) => title), 5) || "The branch is not up to date";
  return `${titles}, after as many passes as "caps.fix" allows (${cap}). ` +
    `Fix it yourself, or raise that. Tried: ${describeTries(plan, cap) || "merging"}.`;
}

export function listProblems(plan: Plan, survey: Survey, cap: number): string[] {
  const { tried, exhausted } = sortFindings(plan.history, survey.findings, cap);
  return [
    ...survey.problems,
    ...tried.filter(({ answerTo }) => !answerTo).map(({ title }) =>
      `${title}, and its executor changed nothing. Tried: ${describeTries(plan, 1)}.`
    ),
    ...exhausted.length ? [describeCap(plan, exhausted, cap)] : [],
  ];
}

/** What a dry run prints. */
export async function describeSurvey(plan: Plan, survey: Survey, cap: number): Promise<string> {
  const { pull: { branch, url }, needsBase, baseName, unreviewed, isAhead, isPending } = survey;
  const { text } = await numberFindings(sortFindings(plan.history, survey.findings, cap).fresh);
  const lines = [
    text,
    needsBase && `${baseName} must be merged into ${branch}.`,
    isAhead && `${branch} has commits that are not pushed.`,
    ...listFiles(`Changed on ${branch} with no review`, unreviewed),
    ...listProblems(plan, survey, cap),
    isPending && "Some checks are still running.",
  ].filter(Boolean);
  return [url, ...lines.length ? lines : ["There is nothing to fix."]].join("\n");
}
