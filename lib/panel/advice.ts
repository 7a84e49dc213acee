// What the orchestrator is told to do about the panel.
import { count } from "../base/text.ts";
import { shellQuote } from "../claude/shell.ts";
import type { PlanFile } from "./plan_file.ts";
import type { Round } from "./receipts.ts";
import type { PanelState } from "./state.ts";

export const GATE = "GATE: ";
export const WARNINGS_TRAVEL =
  "Do not edit the plan for a WARNING or a NOTE: an edit needs a new round of critics, and a " +
  "passing round's warnings go with the plan, into its record and `plan:new --from`.";
const SHOWN_ROWS = 15;

function criticalRows({ reviews }: Round): string {
  const rows = reviews.flatMap(({ verdict, critical, file }) =>
    verdict === "FAIL" && !critical.length ? `${file} says FAIL.` : critical
  );
  const more = rows.splice(SHOWN_ROWS).length;
  return [...rows, ...more ? [`${more} more are in the review files.`] : []].join("\n");
}

export function panelAdvice(state: PanelState, { path, slug }: PlanFile, wanted: number): string {
  const send = (number: number): string =>
    `dispatch ${count(number, "plan-critic agent")}${number > 1 ? " in one message, each" : ""} ` +
    `with the prompt "${path}". Once they have reported, call ExitPlanMode.`;
  switch (state.is) {
    case "waived":
      return "The user has waived the panel for this plan. Call ExitPlanMode.";
    case "passed":
      return `The plan has passed round ${state.round.number}. Call ExitPlanMode. ${WARNINGS_TRAVEL}`;
    case "capped":
      return `The plan has failed ${count(state.failures, "round")}, so the choice is the ` +
        "user's. Stop, show them these findings, and say that they can type /vaultgate-override " +
        `waive|retry ${shellQuote(slug)} --reason "..."\n${criticalRows(state.round)}`;
    case "failed":
      return `The plan failed round ${state.round.number}, and cannot be reviewed again unchanged. ` +
        `Edit it to answer these findings, then ${send(wanted)}\n${criticalRows(state.round)}`;
    case "malformed":
      return `The review round-${state.round.number}/${state.review.file} is malformed: ${state.review.fault}. Have it written again.`;
    case "short":
      return `Round ${state.round.number} has ${state.round.reviews.length} of ` +
        `${count(wanted, "review")}. Wait for any critic that is still running. ` +
        `Otherwise ${send(state.missing)}`;
    case "unreviewed":
      return state.edited
        ? `The plan was edited after its last round, and needs a new one: ${send(wanted)}`
        : `The plan needs ${count(wanted, "passing review")}: ${send(wanted)}`;
  }
}
