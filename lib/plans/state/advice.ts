// The next action in words. Every refusal and reminder ends with one of these.
import { clip, count, oneLine } from "../../base/text.ts";
import { shellQuote } from "../../claude/shell.ts";
import { textOf } from "../../markdown/sections.ts";
import { FINAL, MASTER } from "../notes/files.ts";
import { hasOrder } from "./order.ts";
import type { Plan, PlanNote } from "./plan.ts";
import { freeSteps, type Next, type PlanState, reviewStateFor } from "./state.ts";

/** A command for this plan, ready to run. */
export function commandFor(plan: Pick<Plan, "id">, task: string): string {
  return `vaultgate ${task} ${shellQuote(plan.id)}`;
}

/**
 * Returns the command that runs a step's checks. If steps can run in parallel it names the step,
 * since the command cannot tell which agent calls it.
 */
export function checkCall(plan: Plan, step: string): string {
  return hasOrder(plan)
    ? `${commandFor(plan, "check")} --step ${shellQuote(step)}`
    : "vaultgate check";
}

export function noteName(note: Pick<PlanNote, "key" | "id">): string {
  if (note.key === FINAL) return "the final review";
  return note.key === MASTER ? "the master plan" : note.id;
}

/** What the person types to override the review of a note. */
export function overrideFor(plan: Plan, verbs: string, note?: PlanNote): string {
  const step = note && note.key !== MASTER ? ` --step ${shellQuote(note.id)}` : "";
  return `/vaultgate-override ${verbs} ${shellQuote(plan.id)}${step} --reason "..."`;
}

/** The overrides for a note that has used its rounds. */
export function choicesFor(plan: Plan, note: PlanNote): string {
  return overrideFor(plan, note.key === MASTER ? "retry|approve" : "retry|approve|skip", note);
}

function actionText({ plan, runs, quick, final }: PlanState, next: Next): string {
  switch (next.do) {
    case "repair":
      return `Tell the user that this plan is damaged. ${next.problem}`;
    case "fix": {
      const section = next.note.key === MASTER ? "## Revision N" : "## Plan";
      const how = next.note.frozen ? `Append a new "${section}" to` : "Edit";
      return `${next.problem} ${how} "${next.note.path}".`;
    }
    case "wait": {
      const names = runs.map(({ role, note }) => {
        const name = noteName(note === next.run.note ? next.note : { key: note, id: note });
        return `the ${role} that is running on ${name}`;
      });
      return `Wait for ${names.join(", and for ")}.`;
    }
    case "ask":
      return `Stop and ask the user: ${next.final ? "the final review" : noteName(next.note)} ` +
        `has used its ${count(next.rounds, "round")}. They can type ${
          choicesFor(plan, next.note)
        }.`;
    case "revise":
      return `Answer the review with \`${commandFor(plan, "plan:revise")} --reason ` +
        '"what changed"` (add --step flags for a new table), then dispatch the reviewer again.';
    case "review":
      return `Dispatch the reviewer on "${next.note.path}"` +
        (next.changed ? ", which has changed since it was approved." : ".");
    case "write":
      return `Write "${next.note.path}" with a "## Plan" (Repo, Done when), then dispatch the ` +
        "executor on it.";
    case "execute":
      if (quick) {
        return `Deal with the review yourself, or through an executor if you may not edit. Then dispatch the reviewer on "${next.note.path}".`;
      }
      return `Dispatch the executor on "${next.note.path}".`;
    case "merge":
      return `${next.note.id} is approved in a worktree of its own. Ask the user to run ` +
        `\`${commandFor(plan, "plan:run")}\`, which puts it on the plan's branch.`;
    case "close":
      if (final.rejectedAt) {
        return `Dispatch the reviewer on "${plan.master.path}" for another final review, since the last one asked for changes.`;
      }
      return `Run \`${commandFor(plan, "plan:close")} --summary "what was done"\`.` +
        (final.approved
          ? ""
          : ` For pull requests, first dispatch the reviewer on "${plan.master.path}", for the final review.`);
    case "nothing":
      return "Nothing: the plan is closed." +
        (final.approved && plan.history.ending === "closed"
          ? ` If the user wants pull requests, \`${commandFor(plan, "plan:ship")}\` opens them.`
          : "");
  }
}

/** Describes the steps that are out of rounds or blocked, unless the next action covers them. */
export function describeStuckSteps(state: PlanState): string[] {
  const { plan, next } = state;
  return freeSteps(state).flatMap(({ step, phase, reviews, blocker }) => {
    if (phase === "needs-human") {
      if (next.do === "ask" && next.note === step) return [];
      const rounds = count(reviews.rounds, "round");
      return `${step.id} has used its ${rounds}: the user can type ${choicesFor(plan, step)}.`;
    }
    if (blocker === undefined || blocker === state.blocker) return [];
    const reason = clip(oneLine(blocker), 200);
    return `${step.id} is blocked until its executor is dispatched again: "${reason}".`;
  });
}

/** Describes every action that can be taken now. */
export function nextAction(state: PlanState): string {
  const { ready, next } = state;
  const texts = (ready.length ? ready : [next]).map((each) => actionText(state, each));
  const together = ready.length > 1
    ? [`These ${ready.length} can run at once, so send them in one message.`]
    : [];
  return [...texts, ...together, ...describeStuckSteps(state)].join(" ");
}

/** The next action, after the blocker if there is one. */
export function nextAdvice(state: PlanState): string {
  if (state.paused) {
    return "The user paused it. Leave it until they ask for it, then run " +
      `\`${commandFor(state.plan, "plan:resume")}\`.`;
  }
  if (state.blocker === undefined) return nextAction(state);
  const reason = clip(oneLine(state.blocker), 200);
  const reviews = state.next.do === "execute" ? reviewStateFor(state, state.next.note) : undefined;
  const instead = reviews?.blocked && reviews.worked
    ? " Or dispatch the reviewer on it, to judge the work as it is."
    : "";
  return `Blocked: "${reason}". Once that is settled: ${nextAction(state)}${instead}`;
}

/** Lists what must still be fixed or approved, with one phrase for each note. */
export function listPending(state: PlanState): string[] {
  const { plan, master } = state;
  if (plan.damage) return [plan.damage];
  const changed = "changed since its approval";
  return [
    ...plan.master.problems,
    ...master.approved ? [] : [`the master plan (${master.approval ? changed : "not approved"})`],
    ...state.final.capped ? ["the final review (needs-human)"] : [],
    ...state.left.map(({ step, phase, reviews }) =>
      `${step.id} (${
        step.problems[0] ??
          (phase === "approved" ? "not merged" : reviews.approval ? changed : phase)
      })`
    ),
  ];
}

/** The length in characters, about 500 tokens, above which a step should be split. */
const LONG_PLAN = 2000;

/** Advice to split a step whose `## Plan` is long. */
export function sizeAdvice(note: PlanNote): string[] {
  const size = textOf(note.planned.findLast((part) => part.kind === "plan")?.lines ?? []).length;
  if (size <= LONG_PLAN) return [];
  const tokens = Math.round(size / 4);
  return [`The "## Plan" of ${note.id} is about ${tokens} tokens. Over 500, split the step.`];
}
