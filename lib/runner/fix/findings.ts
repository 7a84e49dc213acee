// Chooses the findings for a pass over a pull request, and adds the step that holds them.
import { findSecrets } from "../../base/secrets.ts";
import { clip, oneLine, someOf } from "../../base/text.ts";
import type { Finding } from "../../ledger/events.ts";
import type { History } from "../../ledger/history.ts";
import { quote } from "../../markdown/sections.ts";
import { lastReportIn } from "../../plans/notes/parts.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { OpenFinding } from "../../shipping/feedback/comments.ts";
import { subjectOf } from "../../shipping/messages.ts";
import { changePlan } from "../../workflow/recording/change_plan.ts";
import { findingsStep } from "../../workflow/runs/findings_step.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** A step takes findings until it has this many characters. The rest wait for the next pass. */
const STEP_LENGTH = 36_000;

/** Whether a step has had the finding, which then gets no other. */
export function wasTried({ feedback }: History, { id }: Finding): boolean {
  return feedback.some(({ findings }) => findings.some((each) => each.id === id));
}

/** Whether the same check or bot was behind each of the last passes that `cap` allows, in any run. */
export function isExhausted({ feedback }: History, { source }: Finding, cap: number): boolean {
  return source !== undefined && feedback.length >= cap &&
    feedback.slice(-cap).every(({ findings }) => findings.some((each) => each.source === source));
}

/** Says what each of the plan's last passes was for, and what its executor made of it. */
export function describeTries(plan: Plan, most: number): string {
  return plan.history.feedback.slice(-most).map(({ added, findings }) => {
    const step = plan.steps.find(({ key }) => key === added.name);
    const report = step && (subjectOf(plan, step) ?? lastReportIn(step.parts, "log"));
    const titles = someOf(findings.map(({ title }) => title), 3);
    return `${added.name} (${titles}): "${clip(oneLine(report ?? ""), 200)}"`;
  }).join("; ");
}

/** Numbers as many of the findings as one step takes, and gives those with their text. */
export async function numberFindings(
  all: OpenFinding[],
): Promise<{ taken: Finding[]; text: string }> {
  const taken: Finding[] = [];
  let text = "";
  for (const { id, title, source, describe } of all) {
    if (text.length > STEP_LENGTH) break;
    taken.push({ id, title, source });
    // The quote keeps a comment from passing for another finding.
    text += `${taken.length}. ${title}.\n${quote(await describe())}\n\n`;
  }
  return { taken, text: findSecrets(text.replaceAll("<!--", "<!‐‐")).text.trim() };
}

/** `merging` are the commits whose conflicts are among the findings. */
export async function addFeedbackStep(
  workspace: Workspace,
  id: string,
  all: OpenFinding[],
  merging: string[],
): Promise<void> {
  const { taken, text } = await numberFindings(all);
  await changePlan(workspace, id, (state) => {
    const { added, section } = findingsStep(state, text);
    return { sections: [section], events: [{ kind: "feedback", added, findings: taken, merging }] };
  });
}
