// What a plan needs from the person, in words for their terminal.
import { clip, count, oneLine, shortenMiddle } from "../base/text.ts";
import { noteHistory } from "../ledger/history.ts";
import { FINAL, MASTER } from "../plans/notes/files.ts";
import { choicesFor, commandFor } from "../plans/state/advice.ts";
import type { Plan, PlanNote } from "../plans/state/plan.ts";
import { isOpen, type PlanState } from "../plans/state/state.ts";
import { shellQuote } from "../claude/shell.ts";

export interface Need {
  stopped: "needs-human" | "blocked";
  text: string;
}

/** The command that answers the agent on a note. */
export function answerCommand(plan: Plan, note: PlanNote): string {
  const step = note.key === MASTER ? "" : ` --step ${shellQuote(note.id)}`;
  return `${commandFor(plan, "plan:answer")}${step} "..."`;
}

/** The questions that wait for the person, each with the note whose agent asked it. */
export function listQuestions({ plan, left }: PlanState): { note: PlanNote; text: string }[] {
  return [plan.master, ...left.map(({ step }) => step)].flatMap((note) => {
    const text = plan.history.questions.get(note.key);
    return text ? { note, text } : [];
  });
}

function lastReview({ history }: Plan, key: string): string {
  const { returned, reviews } = noteHistory(history, key);
  // A hook's output ends with the cause.
  if (returned) return ` It went back to an executor: "${oneLine(shortenMiddle(returned, 600))}"`;
  const text = reviews.at(-1)?.text;
  return text ? ` The last review: "${clip(oneLine(text), 300)}"` : "";
}

export function listNeeds(state: PlanState): Need[] {
  const { plan, next, left, blocker } = state;
  const needsHuman = (text: string): Need => ({ stopped: "needs-human", text });
  if (!isOpen(state)) return state.met ? [] : [needsHuman(`The plan was ${state.phase}.`)];
  if (state.paused) return [needsHuman("The plan was paused.")];
  const { questions } = plan.history;
  const needs = listQuestions(state).map(({ note, text }) => {
    const name = note.key === MASTER ? "The planner" : note.id;
    const command = answerCommand(plan, note);
    return needsHuman(`${name} asks: "${oneLine(text)}" Answer with \`${command}\`.`);
  });
  const addCapped = (name: string, note: PlanNote, rounds: number, key = note.key): void => {
    const used = `${name} has used its ${count(rounds, "round")}.`;
    const typed = choicesFor(plan, note);
    const command = typed.replace("/vaultgate-override", "vaultgate plan:override");
    needs.push(needsHuman(`${used} Decide with \`${command}\`.${lastReview(plan, key)}`));
  };
  for (const { step, phase, reviews, blocker } of left) {
    if (phase === "needs-human") addCapped(step.id, step, reviews.rounds);
    else if (blocker !== undefined && !questions.has(step.key)) {
      needs.push({ stopped: "blocked", text: `${step.id} is blocked: ${blocker}` });
    }
  }
  if (next.do === "ask" && next.note === plan.master) {
    if (next.final) addCapped("The final review", next.note, next.rounds, FINAL);
    else addCapped("The master plan", next.note, next.rounds);
  }
  if (next.do === "revise" && !questions.size) {
    const how = `\`${commandFor(plan, "plan:run")}\` has a planner revise it.`;
    const review = lastReview(plan, MASTER);
    needs.push(needsHuman(`The reviewer asks for changes to the plan. ${how}${review}`));
  }
  if (next.do === "repair" || next.do === "fix") needs.push(needsHuman(next.problem));
  if (blocker !== undefined && !left.some((step) => step.blocker === blocker)) {
    needs.push({ stopped: "blocked", text: `The plan is blocked: ${blocker}` });
  }
  return needs;
}
