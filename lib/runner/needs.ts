// What a plan needs from the person, in words for their terminal.
import { clip, count, oneLine } from "../base/text.ts";
import { noteHistory } from "../ledger/history.ts";
import { FINAL, MASTER } from "../plans/notes/files.ts";
import { choicesFor, commandFor } from "../plans/state/advice.ts";
import type { Plan, PlanNote } from "../plans/state/plan.ts";
import { isOpen, type PlanState } from "../plans/state/state.ts";
import type { Hold } from "./context.ts";

function ruling(plan: Plan, note: PlanNote): string {
  return `Decide with \`${
    choicesFor(plan, note).replace("/vaultgate-override", "vaultgate plan:override")
  }\`.`;
}

function lastReview({ history }: Plan, key: string): string {
  const text = noteHistory(history, key).reviews.at(-1)?.text;
  return text ? ` The last review: "${clip(oneLine(text), 300)}"` : "";
}

export function listNeeds(state: PlanState): Hold[] {
  const { plan, next, left, blocker } = state;
  const person = (text: string): Hold => ({ stopped: "needs-human", text });
  if (!isOpen(state)) return state.met ? [] : [person(`The plan was ${state.phase}.`)];
  if (state.paused) return [person("The plan was paused.")];
  const holds = left.flatMap(({ step, phase, reviews, blocker }): Hold[] => {
    if (phase === "needs-human") {
      return [
        person(
          `${step.id} has used its ${count(reviews.rounds, "round")}. ${ruling(plan, step)}${
            lastReview(plan, step.key)
          }`,
        ),
      ];
    }
    return blocker === undefined
      ? []
      : [{ stopped: "blocked", text: `${step.id} is blocked: ${blocker}` }];
  });
  if (next.do === "ask" && next.note === plan.master) {
    const [name, key] = next.final ? ["The final review", FINAL] : ["The master plan", MASTER];
    holds.push(
      person(
        `${name} has used its ${count(next.rounds, "round")}. ${ruling(plan, next.note)}${
          lastReview(plan, key)
        }`,
      ),
    );
  }
  if (next.do === "revise") {
    holds.push(
      person(
        `The reviewer asks for changes to the plan. Revise it in a session, or with \`${
          commandFor(plan, "plan:revise")
        }\`.${lastReview(plan, MASTER)}`,
      ),
    );
  }
  if (next.do === "repair" || next.do === "fix") holds.push(person(next.problem));
  if (blocker !== undefined && !left.some((step) => step.blocker === blocker)) {
    holds.push({ stopped: "blocked", text: `The plan is blocked: ${blocker}` });
  }
  return holds;
}
