// What a plan needs from the person, in words for their terminal.
import { clip, count, oneLine } from "../base/text.ts";
import { noteHistory } from "../ledger/history.ts";
import { FINAL, MASTER } from "../plans/notes/files.ts";
import { choicesFor, commandFor } from "../plans/state/advice.ts";
import type { Plan, PlanNote } from "../plans/state/plan.ts";
import { isOpen, type PlanState } from "../plans/state/state.ts";
import type { Hold } from "./context.ts";

function lastReview({ history }: Plan, key: string): string {
  const { returned } = noteHistory(history, key);
  if (returned) return ` It went back to an executor: "${clip(oneLine(returned), 300)}"`;
  const text = noteHistory(history, key).reviews.at(-1)?.text;
  return text ? ` The last review: "${clip(oneLine(text), 300)}"` : "";
}

export function listNeeds(state: PlanState): Hold[] {
  const { plan, next, left, blocker } = state;
  const needsHuman = (text: string): Hold => ({ stopped: "needs-human", text });
  if (!isOpen(state)) return state.met ? [] : [needsHuman(`The plan was ${state.phase}.`)];
  if (state.paused) return [needsHuman("The plan was paused.")];
  const holds: Hold[] = [];
  const addCapped = (name: string, note: PlanNote, rounds: number, key = note.key): void => {
    const used = `${name} has used its ${count(rounds, "round")}.`;
    const command = choicesFor(plan, note).replace(
      "/vaultgate-override",
      "vaultgate plan:override",
    );
    holds.push(needsHuman(`${used} Decide with \`${command}\`.${lastReview(plan, key)}`));
  };
  for (const { step, phase, reviews, blocker } of left) {
    if (phase === "needs-human") addCapped(step.id, step, reviews.rounds);
    else if (blocker !== undefined) {
      holds.push({ stopped: "blocked", text: `${step.id} is blocked: ${blocker}` });
    }
  }
  if (next.do === "ask" && next.note === plan.master) {
    if (next.final) addCapped("The final review", next.note, next.rounds, FINAL);
    else addCapped("The master plan", next.note, next.rounds);
  }
  if (next.do === "revise") {
    const how = `Revise it in a session, or with \`${commandFor(plan, "plan:revise")}\`.`;
    const review = lastReview(plan, MASTER);
    holds.push(needsHuman(`The reviewer asks for changes to the plan. ${how}${review}`));
  }
  if (next.do === "repair" || next.do === "fix") holds.push(needsHuman(next.problem));
  if (blocker !== undefined && !left.some((step) => step.blocker === blocker)) {
    holds.push({ stopped: "blocked", text: `The plan is blocked: ${blocker}` });
  }
  return holds;
}
