// A plan's state with the panel: a pure function of its rounds.
import type { Config } from "../workspace/config.ts";
import type { Panel, Receipt, Round } from "./receipts.ts";

export type PanelState =
  | { is: "waived"; reason: string }
  | { is: "passed"; round: Round }
  /** The rounds are spent, and the choice is the person's. */
  | { is: "capped"; round: Round; failures: number }
  | { is: "failed"; round: Round }
  | { is: "malformed"; round: Round; review: Receipt }
  | { is: "short"; round: Round; missing: number }
  | { is: "unreviewed"; edited: boolean };

export function hasFailed({ reviews }: Round): boolean {
  return reviews.some(({ verdict }) => verdict === "FAIL");
}

/** The rounds that have failed since the last accepted plan. */
export function failedRounds({ rounds, settled }: Panel): Round[] {
  return rounds.filter((round) => round.number > settled && hasFailed(round));
}

/** The failed rounds that the person has not set aside with a retry. */
export function bindingFailures(panel: Panel): Round[] {
  return failedRounds(panel).filter(({ number }) => number > (panel.retried ?? 0));
}

/** The latest round, if it is about this text and can take more reviews. */
export function currentRound(panel: Panel, hash: string): Round | undefined {
  const last = panel.rounds.at(-1);
  if (last?.plan === hash && (!hasFailed(last) || bindingFailures(panel).includes(last))) {
    return last;
  }
}

/** `elsewhere` holds the binding failures of other plan files, since a copy is the same plan. */
export function panelState(
  panel: Panel,
  hash: string,
  rules: Config["panel"],
  elsewhere: Round[] = [],
): PanelState {
  if (panel.waiver?.plan === hash) return { is: "waived", reason: panel.waiver.reason };
  const round = currentRound(panel, hash);
  const failed = [...panel.retried === undefined ? elsewhere : [], ...bindingFailures(panel)]
    .findLast(({ plan }) => plan === hash);
  const review = round?.reviews.find(({ verdict }) => verdict === "malformed");
  const missing = rules.reviews - (round?.reviews.length ?? 0);
  if (round && !failed && !review && missing <= 0) return { is: "passed", round };
  const failures = failedRounds(panel);
  if (failures.length >= rules.rounds + panel.retries) {
    return { is: "capped", round: failures.at(-1)!, failures: failures.length };
  }
  if (failed) return { is: "failed", round: failed };
  if (!round) {
    const last = panel.rounds.at(-1);
    return { is: "unreviewed", edited: (last?.number ?? 0) > panel.settled && last?.plan !== hash };
  }
  return review ? { is: "malformed", round, review } : { is: "short", round, missing };
}
