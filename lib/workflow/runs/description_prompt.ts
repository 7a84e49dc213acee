// Asks the last reviewer of a plan for the description of its pull requests.
import { planCheckouts } from "../../evidence/checkouts/checkouts.ts";
import { readRequestTemplate } from "../../evidence/checkouts/request_template.ts";
import { quote } from "../../markdown/sections.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";

export function descriptionLines(workspace: Workspace, plan: Plan): string[] {
  const checkouts = planCheckouts(workspace, plan);
  const templates = new Map(
    checkouts.map(({ repo, workTree }) => [repo, readRequestTemplate(workTree)]),
  );
  const block = templates.size > 1
    ? 'one block for each changed repo, from a line "~~~description REPO" to a line "~~~"'
    : 'a block from a line "~~~description" to a line "~~~"';
  return [
    `If you approve, end with the pull request's description, in ${block}. ` +
    "In a few sentences, tell a colleague who has not seen the plan what changed and why. " +
    "It is published, so do not quote the user, and keep your review out of it.",
    ...[...templates].flatMap(([repo, template]) =>
      template
        ? [`For ${repo}, fill in its template, and leave each box unticked:`, quote(template)]
        : []
    ),
  ];
}
