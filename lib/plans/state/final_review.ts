// The state of the final review, which judges all of a plan's code at once, and of the second opinion.
import type { Rules } from "../../workspace/config.ts";
import { FINAL, MASTER } from "../notes/files.ts";
import { isQuick, type LedgerEvent } from "../../ledger/events.ts";
import type { ListedStep } from "../notes/step_list.ts";

/** The `type` on a receipt of the reviewer that `review.second` names. */
export const SECOND = "second";

export interface FinalReview {
  /** The rejections since its last approval, and how many it may have. */
  rounds: number;
  limit: number;
  capped: boolean;
  /** Whether it has approved, with no work on a step since. */
  approved: boolean;
  /** Whether the second reviewer has approved that too, or the person has overruled it. */
  seconded: boolean;
}

export function finalReviewOf(ledger: LedgerEvent[], { caps }: Rules): FinalReview {
  // Each reviewer has its own count, or one's approvals would let the other reject for ever.
  const counts = [0, 1].map(() => ({ rounds: 0, limit: caps.plan }));

  let [approved, seconded] = [false, false];
  let objection: string | undefined;
  for (const [at, event] of ledger.entries()) {
    if (event.kind === "dispatch" && event.role === "executor") {
      [approved, seconded, objection] = [false, false, undefined];
    }
    if (
      (event.kind !== "review" && event.kind !== "override") || !event.note || event.note === MASTER
    ) continue;
    const said = event.kind === "review" ? event.verdict : event.verb;
    const approves = said === "approved" || said === "approve";
    if (event.note !== FINAL) {
      if (event.kind === "override" && event.note === objection && said !== "retry") {
        seconded = true;
      } else if (approves || event.kind === "review") {
        [approved, seconded] = [approves && isQuick(ledger.slice(0, at)), false];
      }
      continue;
    }
    const isSecond = event.kind === "review" && event.type === SECOND;
    for (const count of event.kind === "override" ? counts : [counts[Number(isSecond)]]) {
      if (approves) Object.assign(count, { rounds: 0, limit: caps.plan });
      else if (said === "retry") count.limit = Math.max(count.limit, count.rounds + 1);
      // A check that has yet to be run, or a second reviewer with no verdict, is no fault of the code.
      else if ("added" in event || !(isSecond || "withheld" in event)) count.rounds++;
    }
    if (isSecond) [seconded, objection] = [approves, event.added?.name];
    else if (said !== "retry") [approved, seconded] = [approves, said === "approve"];
  }
  const shown = counts.find(({ rounds, limit }) => rounds >= limit) ?? counts[0];
  return { ...shown, capped: shown.rounds >= shown.limit, approved, seconded };
}

/** The steps that final reviews have added, which come after those that the master plan lists. */
export function addedSteps(ledger: LedgerEvent[]): ListedStep[] {
  return ledger.flatMap((entry) => entry.kind === "review" && entry.added || [])
    .map(({ name, repos }) => ({ name, repos: { known: repos, unknown: [] } }));
}

/** Whether a final review has rejected the plan's code, and nobody has dealt with its findings. */
export function standsRejected(ledger: LedgerEvent[]): boolean {
  const last = ledger.findLast((entry) =>
    entry.kind === "review"
      ? entry.verdict === "approved" || entry.added
      : entry.kind === "override" && ["approve", "skip"].includes(entry.verb)
  );
  return last !== undefined && "added" in last;
}
