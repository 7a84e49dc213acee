// The TaskCompleted gate: a task cannot be completed while the work that it names is pending.
import { claudeHome } from "../base/environment.ts";
import { asText, tryObject } from "../base/json.ts";
import { mentions } from "../base/names.ts";
import { entryNames, isFolder, readText } from "../base/read.ts";
import { slugify } from "../base/slug.ts";
import { fold } from "../base/text.ts";
import type { HookCall } from "../claude/hook.ts";
import type { Reply } from "../claude/reply.ts";
import { titleOf } from "../markdown/sections.ts";
import { listPending, nextAction, nextAdvice } from "../plans/state/advice.ts";
import { MASTER, stepNumber, stepSlug } from "../plans/notes/files.ts";
import { mentionedPlans } from "../plans/store/mention.ts";
import { isOpen, type PlanState, type StepState } from "../plans/state/state.ts";
import { attachedStates, loadState } from "../plans/store/load.ts";
import { sessionWithParent } from "./shared/session.ts";

/** The numbers in `step 2`, `step-02-worker`, `steps 1 and 3` and `steps 1-3`. */
function stepNumbers(text: string): (number: number) => boolean {
  const lists = text.matchAll(
    /\bsteps?[ _#-]{0,2}(\d+(?: ?(?:[,&+–-]|and|to|, and) ?\d+\b){0,50})/g,
  );
  const range = /(\d+)(?: ?(?:[–-]|to) ?(\d+))?/g;
  const ranges = [...lists].flatMap(([, list]) => [...list.matchAll(range)]);
  return (number) =>
    ranges.some(([, from, to]) => number === +from || (number > +from && number <= +to));
}

const PLANNING =
  /^(?:(?:write|draft|create|review|revise|get)(?: and \w+)? (?:the |a )?(?:master )?plan(?: (?:reviewed|approved|for .*))?|(?:master )?plan(?: review)?)\W*$/;

function stepsNamed(state: PlanState, text: string): StepState[] {
  const numbered = stepNumbers(text.replace(/^(\d+)[.):] /, "step $1 "));
  return state.steps.filter(({ step }) =>
    mentions(text, step.key) || numbered(stepNumber(step.key))
  );
}

/** The steps whose name or title is among the subject's words. */
function stepsDescribed(state: PlanState, subject: string): StepState[] {
  const words = `-${slugify(subject)}-`;
  return state.steps.filter(({ step }) =>
    [titleOf(step.note), stepSlug(step.key)].some((name) =>
      name && words.includes(`-${slugify(name)}-`)
    )
  );
}

/** The pending notes among those that a task names, or `undefined` if it names none. */
function listPendingNotes(
  state: PlanState,
  subject: string,
  description: string,
): string[] | undefined {
  const named = stepsNamed(state, subject);
  if (!named.length && (PLANNING.test(subject) || subject.includes(MASTER))) {
    return state.master.approved ? [] : ["the master plan"];
  }
  // A description counts by a note's name only: "uses the table from step 1" names no task.
  const steps = named.length ? named : [
    ...stepsDescribed(state, subject),
    ...state.steps.filter(({ step }) => mentions(description, step.key)),
  ];
  if (!steps.length) return;
  return state.left.filter((each) => steps.includes(each)).map(({ step }) => step.id);
}

/** The client keeps a file for each task. A list that is kept elsewhere, as a team's is, shows none. */
function hasOtherOpenTask({ workspace, payload }: HookCall<"TaskCompleted">): boolean {
  const folder = `${claudeHome(workspace.env)}/tasks/${payload.session}`;
  return entryNames(folder).filter((name) => name.endsWith(".json")).some((name) => {
    const task = tryObject(readText(`${folder}/${name}`) ?? "");
    return task?.id !== payload.id && ["pending", "in_progress"].includes(asText(task?.status));
  });
}

export async function taskCompleted(call: HookCall<"TaskCompleted">): Promise<Reply> {
  const { workspace, payload } = call;
  const subject = fold(payload.subject);
  const description = fold(payload.description);
  const session = await sessionWithParent(call);
  if (!session.plans.length && !isFolder(workspace.vault)) return {};
  const named = mentionedPlans(workspace, `${subject}\n${description}`);
  const states = named.length
    ? await Promise.all(named.map((id) => loadState(workspace, id)))
    : await attachedStates(workspace, session);
  for (const state of states.filter(isOpen)) {
    const { id, title, damage } = state.plan;
    const forNotes = damage ? undefined : listPendingNotes(state, subject, description);
    const namesPlan = named.length > 0 || slugify(subject) === slugify(title);
    const namesNothing = !forNotes && !namesPlan && !damage;
    // An empty list would tell the user that all is done, so the last task stands for the plan.
    if (namesNothing && hasOtherOpenTask(call)) continue;
    const items = forNotes ?? listPending(state);
    if (!items.length) continue;
    const how = namesNothing
      ? "It is the last open task: add one for what is owed, and this one completes."
      : 'A task named "Step N: ..." completes with that step.';
    return {
      refuse: `vaultgate: cannot complete this task, because ${id} still owes ` +
        `${items.join(", ")}. ${how} ${state.paused ? nextAdvice(state) : nextAction(state)}`,
    };
  }
  return {};
}
