// A plan's state as text for a person and as JSON.
import { count, oneLine, tableText } from "../base/text.ts";
import { noteHistory } from "../ledger/history.ts";
import { withColumnIf } from "../markdown/table.ts";
import { stepNumber } from "../plans/notes/files.ts";
import { hasText } from "../plans/notes/parts.ts";
import {
  commandFor,
  listPending,
  nextAdvice,
  noteName,
  sizeAdvice,
} from "../plans/state/advice.ts";
import { hasOrder } from "../plans/state/order.ts";
import { idsOf, type Plan, type PlanNote } from "../plans/state/plan.ts";
import type { ReviewState } from "../plans/state/review_state.ts";
import { isOpen, masterPhase, type PlanState } from "../plans/state/state.ts";
import { adoptionAdvice, isUnverified } from "../plans/state/unverified.ts";
import { isLocal } from "../plans/store/ownership.ts";
import { findWorktreeFolder } from "../plans/store/worktree_paths.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { answerCommand, listNeeds } from "./needs.ts";

const SHOWN_CLOSED = 5;

/** A warning if the note has more or fewer reviews than the ledger has receipts for. */
function receiptMismatch(plan: Plan, note: PlanNote): string[] {
  const { history, damage, rules } = plan;
  if (history.adopted || damage || rules.approvals === "written" || isUnverified(plan)) return [];
  const written = note.parts.filter((part) => part.kind === "review" && hasText(part)).length;
  const filed = noteHistory(history, note.key).reviews.length;
  if (written > filed) return [`A review in ${noteName(note)} has no receipt, and does not count.`];
  return written < filed ? [`A review was removed from ${noteName(note)}. It still counts.`] : [];
}

export function warningsOf({ plan, left }: PlanState): string[] {
  return [
    ...plan.dropped.map(({ id }) => `${id} was dropped by a revision.`),
    ...plan.unlisted.map((name) =>
      /conflict/i.test(name)
        ? `"${name}" is a sync conflict copy, and is not read. Merge it by hand, then delete it.`
        : `"${name}" is not listed in the master plan, so it is no step.`
    ),
    ...[plan.master, ...plan.steps].flatMap((note) => receiptMismatch(plan, note)),
    ...left.flatMap(({ step }) => sizeAdvice(step)),
  ];
}

function errorsOf({ plan }: PlanState): string[] {
  if (plan.damage) return [plan.damage];
  return [plan.master, ...plan.steps].flatMap((note) => note.problems);
}

/** The next action for a reader, who may be looking at an unverified plan. */
export function shownNext(state: PlanState): string {
  const { plan } = state;
  if (!isOpen(state) || state.paused) return nextAdvice(state);
  const question = plan.history.questions.get(plan.master.key);
  if (!question) return adoptionAdvice(plan) || nextAdvice(state);
  const command = answerCommand(plan, plan.master);
  return `The user must answer the planner, with \`${command}\`: "${oneLine(question)}"`;
}

export function statusJson(state: PlanState): Record<string, unknown> {
  const { plan } = state;
  const pullRequests = [...plan.history.pullRequests.values()];
  return {
    id: plan.id,
    state: state.phase,
    next: shownNext(state),
    ready: state.ready.flatMap((next) =>
      "note" in next
        ? { role: next.do === "execute" ? "executor" : "reviewer", path: next.note.path }
        : []
    ),
    steps: state.steps.map(({ step, phase, reviews, blocker }) => ({
      id: step.id,
      repos: step.repos,
      state: phase,
      rounds: reviews.rounds,
      ...hasOrder(plan) && { after: step.after },
      ...blocker !== undefined && { blocker },
    })),
    title: plan.title,
    path: plan.master.path,
    unverified: isUnverified(plan),
    paused: state.paused === true,
    owed: listPending(state),
    dropped: idsOf(plan.dropped),
    errors: errorsOf(state),
    warnings: warningsOf(state),
    needs: isOpen(state) ? listNeeds(state).map(({ text }) => text) : [],
    pullRequests: pullRequests.map(({ repos, url, state, at }) => ({ repos, url, state, at })),
  };
}

export function headline({ plan, phase, steps, left, paused }: PlanState): string {
  const progress = `${steps.length - left.length} of ${count(steps.length, "step")} done`;
  const labels = (isUnverified(plan) ? " (unverified)" : "") + (paused ? " (paused)" : "");
  return `${plan.id}: ${phase}${labels}, ${progress}`;
}

/** How a plan is shown. A person is told what to type, and an agent what to dispatch. */
interface View {
  worktree?: string;
  forPerson?: boolean;
}

function pullRequestLines({ plan }: PlanState): string[] {
  return [...plan.history.pullRequests.values()].map(({ url, state, at }) =>
    `  Pull request: ${oneLine(url)} (${state} on ${at.slice(0, 10)})`
  );
}

function nextForPerson({ plan, runs }: PlanState): string {
  const names = runs.map(({ note }) => noteName({ key: note, id: note })).join(" and ");
  if (names) return `An agent was started on ${names}, and has not reported yet.`;
  return adoptionAdvice(plan) ||
    `\`${commandFor(plan, "plan:run")}\` carries on, and with --ship opens the pull request.`;
}

/** What the plans need from the person, in full. It is empty if they need nothing. */
export function needsText(states: PlanState[]): string {
  const lines = states.filter((state) => isOpen(state) && !state.paused).flatMap((state) =>
    listNeeds(state).map(({ text }) => `  ${state.plan.id}: ${text}`)
  );
  return lines.length ? `Needs you:\n${lines.join("\n")}\n\n` : "";
}

export function statusText(state: PlanState, { worktree, forPerson }: View = {}): string {
  const { plan, master } = state;
  const used = ({ rounds, limit }: ReviewState): string => `${rounds}/${limit}`;
  const planReview = state.quick ? "needs no review" : masterPhase(state);
  const rows = [
    ["Step", "Repos", "State", "Rounds", "After"],
    ["master plan", "", planReview, master.approved ? "" : used(master), ""],
    ...state.steps.map(({ step, phase, reviews }) => {
      const after = step.after.map(stepNumber).join(", ") || "-";
      return [step.id, step.repos.join(", "), phase, used(reviews), after];
    }),
  ];
  return [
    headline(state),
    tableText(withColumnIf(plan.namesRepos, 1, withColumnIf(hasOrder(plan), 4, rows)), "  "),
    ...worktree ? [`  Worktree: ${worktree}`] : [],
    ...errorsOf(state).map((error) => `  Error: ${error}`),
    ...warningsOf(state).map((warning) => `  Note: ${warning}`),
    ...pullRequestLines(state),
    ...isOpen(state) ? [`  Next: ${forPerson ? nextForPerson(state) : shownNext(state)}`] : [],
  ].join("\n");
}

/** A command's result for one plan. */
export function statusResult(state: PlanState, lead?: string): { text: string; json: unknown } {
  return { text: (lead ? `${lead}\n` : "") + statusText(state), json: statusJson(state) };
}

/** An open plan's status, with a warning if the work on it is being done on another machine. */
function overviewBlock(workspace: Workspace, state: PlanState, forPerson?: boolean): string {
  const { plan } = state;
  const [first] = plan.history.bases;
  const text = statusText(state, { worktree: findWorktreeFolder(workspace, plan), forPerson });
  if (!first?.origin || isLocal(workspace, plan.history)) return text;
  const maker = oneLine(first.by ?? "Somebody");
  return `${text}\n${maker} made this plan on another machine, and nobody has worked on it here.`;
}

/** Open plans in full, then a line for each of the latest closed ones. */
export function overview(workspace: Workspace, states: PlanState[], forPerson?: boolean): string {
  const endedAt = ({ plan }: PlanState): string => plan.history.entries.at(-1)?.at ?? "";
  const closed = states.filter((state) => !isOpen(state))
    .sort((a, b) => endedAt(b).localeCompare(endedAt(a)));
  const lines = closed.slice(0, SHOWN_CLOSED)
    .flatMap((state) => [headline(state), ...pullRequestLines(state)]);
  if (closed.length > SHOWN_CLOSED) lines.push(`${closed.length - SHOWN_CLOSED} more are closed.`);
  const open = states.filter(isOpen).map((state) => overviewBlock(workspace, state, forPerson));
  const blocks = [...open, lines.join("\n")].filter(Boolean);
  return blocks.join("\n\n") || 'There is no plan yet. Start one with "vaultgate plan:new".';
}

/** Says whether both gates are met, and lists what is pending if they are not. */
export function gatesText(state: PlanState): string {
  const label = isUnverified(state.plan)
    ? " (unverified: judged by written verdicts, with no receipts)"
    : "";
  if (state.met) return `${state.plan.id}: both gates are met${label}.`;
  const items = listPending(state).map((item) => `  ${item}`);
  if (state.phase === "abandoned") {
    return [`${state.plan.id} was abandoned, owing:`, ...items].join("\n");
  }
  return [`${state.plan.id} still owes${label}:`, ...items, `Next: ${shownNext(state)}`].join("\n");
}
