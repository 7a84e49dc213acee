// The final review's prompt, and the step that its rejection adds.
import { clip, fold } from "../base/text.ts";
import { planRepos } from "../evidence/baseline.ts";
import { withNewRepos } from "../evidence/sites.ts";
import { quote, textOf } from "../markdown/sections.ts";
import { FINAL, stepId, stepNumber } from "../plans/files.ts";
import { KEPT_TEXT, type Review } from "../plans/ledger.ts";
import { idsOf, type Plan } from "../plans/plan.ts";
import type { PlanState } from "../plans/state.ts";
import { exceptions, reposTouched } from "../plans/summary.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Change } from "./change_plan.ts";
import { PACKET_END, repoLines, verdictFormat } from "./prompts.ts";

/** The text of the master plan's section with that heading, quoted. */
function section({ master }: Plan, name: string): string[] {
  const text = textOf(master.parts.find(({ heading }) => fold(heading) === fold(name))?.lines ?? [])
    .trim();
  return text ? [`The ${name.toLowerCase()}:`, quote(clip(text, KEPT_TEXT))] : [];
}

export function finalPrompt(workspace: Workspace, state: PlanState, packet: string): string {
  const { plan, final } = state;
  const last = plan.ledger.filter((entry) => entry.kind === "review").findLast(({ note }) =>
    note === FINAL
  );
  return [
    `This is the final review of the plan: ${plan.master.path}`,
    "Its steps were reviewed one by one. Judge the code as a whole: whether it meets the goal, " +
    "whether the parts fit, and above all whatever no approval covers.",
    ...section(plan, "Request"),
    ...section(plan, "Goal"),
    ...exceptions(state),
    ...repoLines(withNewRepos(workspace, plan), planRepos(plan)),
    `This is round ${final.rounds + 1} of at most ${final.limit}.`,
    ...last?.text && last.added ? ["The last review:", quote(last.text)] : [],
    ...["", packet, "", PACKET_END],
    verdictFormat("step"),
  ].join("\n");
}

/** A last step, in the repos touched, that holds the findings. It needs no plan review. */
export function findingsStep(
  state: PlanState,
  findings: string,
): { added: Review["added"]; sections: NonNullable<Change["sections"]> } {
  const { plan } = state;
  const names = [...idsOf([...plan.steps, ...plan.dropped]), ...plan.unlisted];
  const name = stepId(Math.max(0, ...names.map(stepNumber).filter(Number.isFinite)) + 1, FINAL);
  const touched = reposTouched(state);
  const repos = touched.length ? touched : planRepos(plan);
  const note = { id: name, path: `${plan.folder}/${name}.md` };
  const body = `Repo: ${repos.join(", ")}\n\nDone when: each finding below is dealt with.\n\n${
    quote(findings)
  }`;
  return { added: { name, repos }, sections: [{ note, heading: "Plan", body }] };
}
