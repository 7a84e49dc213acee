// The step that is added for the findings of a final review, a clean checkout or a pull request.
import type { Feedback } from "../../ledger/events.ts";
import { quote } from "../../markdown/sections.ts";
import { FINAL, stepId, stepNumber } from "../../plans/notes/files.ts";
import { stepFields } from "../../plans/notes/step_fields.ts";
import { idsOf, planRepos } from "../../plans/state/plan.ts";
import type { PlanState } from "../../plans/state/state.ts";
import { reposTouched } from "../../plans/state/summary.ts";
import type { NewSection } from "../recording/change_plan.ts";

/** Builds a last step for the findings, in the repos touched. It needs no plan review. */
export function findingsStep(
  state: PlanState,
  findings: string,
  slug = FINAL,
): { added: Feedback["added"]; section: NewSection } {
  const { plan } = state;
  const names = [...idsOf([...plan.steps, ...plan.dropped]), ...plan.unlisted];
  const name = stepId(Math.max(0, ...names.map(stepNumber).filter(Number.isFinite)) + 1, slug);
  const touched = reposTouched(state);
  const repos = touched.length ? touched : planRepos(plan);
  const note = { id: name, path: `${plan.folder}/${name}.md` };
  const doneWhen = "each finding below is dealt with.";
  const fields = stepFields({ repos, doneWhen });
  const body = `${fields}\n\n${quote(findings)}`;
  return { added: { name, repos }, section: { note, heading: "Plan", body } };
}
