// Chooses the findings for a pass over a pull request, and adds the step that holds them.
import { findSecrets } from "../../base/secrets.ts";
import type { Finding } from "../../ledger/events.ts";
import type { History } from "../../ledger/history.ts";
import { quote } from "../../markdown/sections.ts";
import type { OpenFinding } from "../../shipping/feedback/comments.ts";
import { changePlan } from "../../workflow/recording/change_plan.ts";
import { findingsStep } from "../../workflow/runs/findings_step.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** A step takes findings until it has this many characters. The rest wait for the next pass. */
const STEP_LENGTH = 36_000;

/** The findings by what earlier passes, in any run, have made of them. */
export interface SortedFindings {
  fresh: OpenFinding[];
  /** A step has had each of these, so it gets no other. */
  tried: OpenFinding[];
  /** These are from checks and bots, which have had `cap` passes in a row. */
  exhausted: OpenFinding[];
}

export function sortFindings(
  { feedback, machinePasses }: History,
  findings: OpenFinding[],
  cap: number,
): SortedFindings {
  const tried = new Set(feedback.flatMap(({ findings }) => findings.map(({ id }) => id)));
  const isExhausted = ({ source }: Finding): boolean =>
    source !== undefined && machinePasses >= cap;
  const groups = Object.groupBy(
    findings,
    (each) => tried.has(each.id) ? "tried" : isExhausted(each) ? "exhausted" : "fresh",
  );
  return { fresh: [], tried: [], exhausted: [], ...groups };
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
    // The quote keeps a comment from passing for another finding, and the client from attaching
    // a file that it names with `@`.
    text += `${taken.length}. ${title}.\n${quote(await describe())}\n\n`;
  }
  return { taken, text: findSecrets(text).text.trim() };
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
    const { added, section } = findingsStep(state, text, "pull-request");
    return { sections: [section], events: [{ kind: "feedback", added, findings: taken, merging }] };
  });
}
