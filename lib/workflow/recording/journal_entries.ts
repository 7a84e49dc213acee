// Updates the board, the session's journal and the lessons after a plan is made or changed.
import { fold } from "../../base/text.ts";
import { journal } from "../../knowledge/memory/journal.ts";
import { FINAL, MASTER, planFolder } from "../../plans/notes/files.ts";
import type { LedgerEvent, Override, Review } from "../../ledger/events.ts";
import { fileOf, logTitle, type Plan } from "../../plans/state/plan.ts";
import { gateOf } from "../../plans/state/review_state.ts";
import type { PlanState } from "../../plans/state/state.ts";
import { VERDICT_WORDS } from "../../plans/notes/verdict.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { refreshBoard } from "../../views/board.ts";

function linkTo(plan: string, note = MASTER): string {
  if (note === FINAL) return `${linkTo(plan)} as a whole`;
  return `[[${planFolder(plan)}/${note}|${note === MASTER ? plan : note}]]`;
}

/** The journal's line for an event. One that only keeps the books has none. */
function describeEvent(plan: string, event: LedgerEvent): string {
  const note = linkTo(plan, "note" in event ? event.note : undefined);
  switch (event.kind) {
    case "dispatch":
      return `Dispatched the ${event.role} on ${note}.`;
    case "report":
      return event.blocked === undefined
        ? `The executor reported on ${note}.`
        : `The executor is blocked on ${note}: ${event.blocked}`;
    case "review": {
      const word = event.verdict === "unclear"
        ? "no clear verdict"
        : VERDICT_WORDS[gateOf({ key: event.note })][event.verdict];
      return `The reviewer returned on ${note}: ${word}.`;
    }
    case "ended":
      return `The agent on ${note} left no report: ${event.why}.`;
    case "blocker":
      return `Recorded a blocker on ${note}: ${event.reason}`;
    case "override":
      return `The user's override on ${note}, ${event.verb}: ${event.reason}`;
    case "committed":
      return `Committed ${event.commit.slice(0, 10)} to ${event.branch} in ${event.repo}.`;
    case "returned":
      return `${note} went back to an executor.`;
    case "answer":
      return `The user answered a question on ${note}: ${event.text}`;
    case "feedback":
      return `Added ${linkTo(plan, event.added.name)} for what the pull request needs.`;
    case "switched":
      return event.accepted
        ? `The user moved the work in ${event.repo} to ${event.branch}.`
        : `${event.repo} was switched to ${event.branch} while an agent ran.`;
    case "resumed":
      return `Resumed ${note}.`;
    case "closed":
      return `Closed the plan ${note}.`;
    default:
      return "";
  }
}

export async function recordNewPlan(workspace: Workspace, plan: Plan): Promise<void> {
  await refreshBoard(workspace);
  const text = `Made the plan ${linkTo(plan.id)}.`;
  await journal(workspace, { text, title: logTitle("Planned", plan), reindex: true });
}

function approves(event: LedgerEvent): event is Review | Override {
  return event.kind === "review"
    ? event.verdict === "approved"
    : event.kind === "override" && event.verb === "approve";
}

/**
 * Finds the rejections with lessons that a note's last approval resolves. A rejected final review
 * counts for the step that it added.
 */
function findResolvedRejections({ history }: Plan, note: string): Review[] {
  const own = history.entries.filter((entry) =>
    entry.kind === "review" || entry.kind === "override"
  )
    .filter((entry) =>
      ("added" in entry && entry.added ? fold(entry.added.name) : entry.note) === note
    );
  const earlier = own.slice(0, own.findLastIndex(approves));
  return earlier.slice(earlier.findLastIndex(approves) + 1)
    .flatMap((entry) => entry.kind === "review" && entry.lessons ? entry : []);
}

export async function recordPlanChange(
  workspace: Workspace,
  { plan }: PlanState,
  events: LedgerEvent[],
): Promise<void> {
  // A dispatch does a quick refresh, because its agent is waiting. The report does a full one.
  await refreshBoard(workspace, events[0]?.kind === "dispatch" ? "known" : "all");
  if (events.every(({ kind }) => kind === "base")) return;
  // An override from the person's terminal belongs to the session that was working on the plan.
  const session = workspace.env.inClient ? undefined : plan.history.dispatches.at(-1)?.session;
  const text = events.map((event) => describeEvent(plan.id, event)).filter(Boolean);
  const isClosing = events.some(({ kind }) => kind === "closed");
  const title = logTitle(isClosing ? "Finished" : "Worked on", plan);
  await journal(workspace, { text, title, isOutcome: isClosing, session });
  if (events.some((event) => "followUps" in event)) {
    await (await import("./follow_ups.ts")).addToTaskLists(workspace, plan, events);
  }
  if (workspace.config.memory.storage === "disabled") return;
  const env = { ...workspace.env, session: session ?? workspace.env.session };
  for (const { note = MASTER, files = [] } of events.filter(approves)) {
    const rejections = findResolvedRejections(plan, note);
    if (!rejections.length) continue;
    const link = linkTo(plan.id, note === FINAL ? note : fileOf(plan, note).id);
    const { saveLessons } = await import("./lessons.ts");
    await saveLessons({ ...workspace, env }, plan.history, { rejections, files, link });
  }
}
