// The rounds of the final review, which judges all of a plan's code at once, and of the second
// opinion.
import {
  CLEAN_CHECK,
  type FinalVerdict,
  type History,
  noteHistory,
  SECOND,
} from "../../ledger/history.ts";
import type { Rules } from "../../workspace/config.ts";
import { FINAL } from "../notes/files.ts";

interface Rounds {
  /** The rejections since the last approval, and how many there may be. */
  rounds: number;
  limit: number;
}

export interface FinalReview extends FinalVerdict, Rounds {
  capped: boolean;
}

/**
 * Each reviewer has its own count. Otherwise the approvals of one would keep resetting the
 * rejections of the other.
 */
function countRounds(history: History, cap: number, isSecond: boolean): Rounds {
  let count = { rounds: 0, limit: cap };
  for (const entry of noteHistory(history, FINAL).entries) {
    if (entry.kind === "override") {
      if (entry.verb === "approve") count = { rounds: 0, limit: cap };
      else count.limit = Math.max(count.limit, count.rounds + 1);
    } else if (
      entry.kind === "review" && entry.type !== CLEAN_CHECK && (entry.type === SECOND) === isSecond
    ) {
      if (entry.verdict === "approved") count = { rounds: 0, limit: cap };
      // A check that has not run, or a second reviewer without a verdict, does not cost a round.
      else if (entry.added || !(isSecond || entry.withheld)) count.rounds++;
    }
  }
  return count;
}

export function finalReviewOf(history: History, { caps }: Rules): FinalReview {
  const counts = [false, true].map((isSecond) => countRounds(history, caps.plan, isSecond));
  const capped = counts.find(({ rounds, limit }) => rounds >= limit);
  return { ...history.final, ...capped ?? counts[0], capped: capped !== undefined };
}
