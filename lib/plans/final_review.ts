// The state of the final review, which judges all of a plan's code at once.
import type { Rules } from "../workspace/config.ts";
import { FINAL } from "./files.ts";
import type { LedgerEvent } from "./ledger.ts";
import type { ListedStep } from "./step_list.ts";

export interface FinalReview {
  /** The rejections since its last approval, and how many it may have. */
  rounds: number;
  limit: number;
  capped: boolean;
}

export function finalReviewOf(ledger: LedgerEvent[], { caps }: Rules): FinalReview {
  let [rounds, limit] = [0, caps.plan];
  for (const event of ledger) {
    if ((event.kind !== "review" && event.kind !== "override") || event.note !== FINAL) continue;
    const said = event.kind === "review" ? event.verdict : event.verb;
    if (said === "approved" || said === "approve") [rounds, limit] = [0, caps.plan];
    else if (said === "retry") limit = Math.max(limit, rounds) + 1;
    // A check that has yet to be run is no fault of the code.
    else if (!("withheld" in event) || "added" in event) rounds++;
  }
  return { rounds, limit, capped: rounds >= limit };
}

/** The steps that final reviews have added, which come after those that the master plan lists. */
export function addedSteps(ledger: LedgerEvent[]): ListedStep[] {
  return ledger.flatMap((entry) => entry.kind === "review" && entry.added || [])
    .map(({ name, repos }) => ({ name, repos: { known: repos, unknown: [] } }));
}
