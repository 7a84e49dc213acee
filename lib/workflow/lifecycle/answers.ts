// Records the person's answer to an agent's question.
import { Refusal, warnOnFailure } from "../../base/errors.ts";
import { clip, oneLine, timestamp } from "../../base/text.ts";
import { addMemory } from "../../knowledge/memory/add.ts";
import { type Answer, KEPT_TEXT } from "../../ledger/events.ts";
import { quote } from "../../markdown/sections.ts";
import { MASTER, stepNumber } from "../../plans/notes/files.ts";
import { fileOf, idsOf, type PlanNote } from "../../plans/state/plan.ts";
import { isOpen, type PlanState } from "../../plans/state/state.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { changePlan } from "../recording/change_plan.ts";

/** Each note whose agent has asked a question or is blocked, with what it said. */
function listWaiting({ plan, left }: PlanState): { note: PlanNote; question: string }[] {
  return [{ step: plan.master, blocker: undefined }, ...left].flatMap(({ step: note, blocker }) => {
    const question = plan.history.questions.get(note.key) ?? blocker;
    return question === undefined ? [] : { note, question };
  });
}

function chooseQuestion(state: PlanState, step?: string): { note: PlanNote; question: string } {
  const waiting = listWaiting(state).filter(({ note }) =>
    step === undefined || [note.id, note.key].includes(step) ||
    (note.key !== MASTER && Number(stepNumber(note.key)) === Number(step))
  );
  if (isOpen(state) && waiting.length === 1) return waiting[0];
  const cause = waiting.length > 1
    ? `${
      idsOf(waiting.map(({ note }) => note)).join(" and ")
    } each wait for one. Name one with --step`
    : `no agent waits for an answer${step === undefined ? "" : ` on "${step}"`}`;
  throw new Refusal(`Cannot answer for ${state.plan.id}: ${cause}.`);
}

export async function answerQuestion(
  workspace: Workspace,
  id: string,
  given: string,
  step?: string,
): Promise<PlanState> {
  const text = given.trim();
  if (!text || text.length > KEPT_TEXT) {
    throw new Refusal(
      `Cannot answer for ${id}: give the answer as an argument, in at most ${KEPT_TEXT} characters.`,
    );
  }
  const after = await changePlan(workspace, id, (state) => {
    const { note, question } = chooseQuestion(state, step);
    const body = [
      "An agent asked:",
      quote(question),
      `The user answered, ${timestamp(workspace.env.now())}:`,
      quote(text),
    ].join("\n\n");
    const answer: Answer = { kind: "answer", to: note.key, question, text };
    return {
      sections: [{ note: fileOf(state.plan, note.key), heading: "Override", body }],
      events: [answer],
    };
  });
  const { question } = after.plan.history.answers.at(-1)!;
  const body = [text, `That is the user's answer to this question about ${id}:`, quote(question)]
    .join("\n\n");
  const save = () =>
    addMemory(workspace, { title: clip(oneLine(question), 100), body, type: "decision" });
  await warnOnFailure(
    workspace.env,
    "The answer is recorded, and is not saved as a decision.",
    save,
  );
  return after;
}
