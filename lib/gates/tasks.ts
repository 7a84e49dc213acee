// The TaskCompleted gate. It blocks only on work that is owed.
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { nextAction, owed } from "../plans/advice.ts";
import { stepNumber } from "../plans/plan.ts";
import { readSession } from "../plans/session.ts";
import { isOpen, type PlanState, type StepState } from "../plans/state.ts";
import { attachedStates, loadState } from "../plans/store.ts";
import { mentions } from "../vault/names.ts";
import { isFolder } from "../vault/read.ts";
import { titleOf } from "../vault/sections.ts";
import { slugify } from "../vault/slug.ts";
import { fold } from "../vault/text.ts";
import type { Workspace } from "../vault/workspace.ts";
import { mentionedPlans } from "./mention.ts";

/** The numbers in `step 2`, `step-02-worker`, `steps 1 and 3` and `steps 1-3`. */
function stepNumbers(text: string): (number: number) => boolean {
  const lists = text.matchAll(
    /\bsteps?[ _#-]{0,2}(\d+(?: ?(?:[,&+–-]|and|to|, and) ?\d+\b){0,50})/g,
  );
  const ranges = [...lists].flatMap((
    [, list],
  ) => [...list.matchAll(/(\d+)(?: ?(?:[–-]|to) ?(\d+))?/g)]);
  return (number) =>
    ranges.some(([, from, to]) => number === +from || (number > +from && number <= +to));
}

const PLANNING =
  /^(?:(?:write|draft|create|review|revise|get)(?: and \w+)? (?:the |a )?(?:master )?plan(?: (?:reviewed|approved|for .*))?|(?:master )?plan(?: review)?)\W*$|00-master-plan/;

function stepsNamed(state: PlanState, text: string): StepState[] {
  const numbered = stepNumbers(text.replace(/^(\d+)[.):] /, "step $1 "));
  return state.steps.filter(({ step }) => mentions(text, step.key) || numbered(stepNumber(step)));
}

/** The steps whose name or title is among the subject's words. */
function stepsDescribed(state: PlanState, subject: string): StepState[] {
  const words = `-${slugify(subject)}-`;
  return state.steps.filter(({ step }) =>
    [titleOf(step.note), step.key.replace(/^step\D?\d+/, "")].some((name) =>
      name && words.includes(`-${slugify(name)}-`)
    )
  );
}

/** What must be approved before a task with this subject and description is done. */
function owedForTask(state: PlanState, subject: string, description: string): string[] {
  if (state.plan.damage) return owed(state);
  const named = stepsNamed(state, subject);
  if (!named.length && PLANNING.test(subject)) {
    return state.master.approved ? [] : ["the master plan"];
  }
  // A description counts by a note's name only: "uses the table from step 1" names no task.
  const steps = named.length ? named : [
    ...stepsDescribed(state, subject),
    ...state.steps.filter(({ step }) => mentions(description, step.key)),
  ];
  return steps.length
    ? state.left.filter((each) => steps.includes(each)).map(({ step }) => step.id)
    : owed(state);
}

export async function gateTask(workspace: Workspace, payload: Payload): Promise<Reply> {
  const [subject, description] = [payload.task_subject, payload.task_description].map(fold);
  const session = readSession(workspace, payload.session_id);
  if (!session.plans.length && !isFolder(workspace.vault)) return {};
  const named = mentionedPlans(workspace, `${subject}\n${description}`);
  const states = named.length
    ? await Promise.all(named.map((id) => loadState(workspace, id)))
    : await attachedStates(workspace, session);
  for (const state of states.filter(isOpen)) {
    const items = owedForTask(state, subject, description);
    if (!items.length) continue;
    return {
      refuse: `vaultgate: cannot complete this task, because ${state.plan.id} still owes ` +
        `${items.join(", ")}. A task named "Step N: ..." completes with that step. ` +
        nextAction(state),
    };
  }
  return {};
}
