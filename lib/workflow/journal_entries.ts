// Updates the board and the session's journal after a plan is made or changed.
import { journal } from "../knowledge/memory/journal.ts";
import { FINAL, MASTER, planFolder } from "../plans/files.ts";
import type { LedgerEvent } from "../plans/ledger.ts";
import { gateOf } from "../plans/review_state.ts";
import type { PlanState } from "../plans/state.ts";
import { VERDICT_WORDS } from "../plans/verdict.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { refreshBoard } from "./board.ts";

function linkTo(plan: string, note = MASTER): string {
  if (note === FINAL) return `${linkTo(plan)} as a whole`;
  return `[[${planFolder(plan)}/${note}|${note === MASTER ? plan : note}]]`;
}

function sentence(plan: string, event: LedgerEvent): string {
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
    case "stray":
      return `The executor on ${note} changed files in ${event.site}.`;
    case "committed":
      return `Committed ${event.commit.slice(0, 10)} to ${event.branch} in ${event.repo}.`;
    case "base":
      return "";
    case "resumed":
      return `Resumed ${note}.`;
    case "closed":
      return `Closed the plan ${note}.`;
  }
}

export async function planMade(workspace: Workspace, id: string): Promise<void> {
  await refreshBoard(workspace);
  const text = `Made the plan ${linkTo(id)}.`;
  await journal(workspace, { text, title: `Work on ${id}`, reindex: true });
}

export async function planChanged(
  workspace: Workspace,
  { plan }: PlanState,
  events: LedgerEvent[],
): Promise<void> {
  // An agent waits on a dispatch, and its report refreshes the board in full.
  await refreshBoard(workspace, events[0]?.kind === "dispatch" ? "known" : "all");
  if (events.every(({ kind }) => kind === "base")) return;
  // A ruling from the person's terminal belongs to the session that was working on the plan.
  const session = workspace.env.inClient
    ? undefined
    : plan.ledger.findLast((entry) => entry.kind === "dispatch")?.session;
  const text = events.map((event) => sentence(plan.id, event)).join(" ").trim();
  await journal(workspace, { text, title: `Work on ${plan.id}`, session });
}
