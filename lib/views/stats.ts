// What the ledgers say about rounds, caps, models, packets and cost.
import { count, tableText } from "../base/text.ts";
import { noteHistory, SECOND } from "../ledger/history.ts";
import { FINAL, MASTER } from "../plans/notes/files.ts";
import type { Plan } from "../plans/state/plan.ts";
import { gateOf } from "../plans/state/review_state.ts";
import { type Spending, spendingOf, spendingText } from "./spending.ts";

export interface Rounds {
  /** How many approvals took each number of rounds. */
  approvedIn: Record<number, number>;
  /** How many notes were reviewed. `capHits` counts those that ran out of rounds. */
  reviewed: number;
  capHits: number;
}

interface Stats {
  plans: { id: string; planRounds: number; steps: { id: string; rounds: number }[] }[];
  planReviews: Rounds;
  stepReviews: Rounds;
  /** By the model of the executor whose work was first reviewed, and of the reviewer. */
  firstPass: { role: string; model: string; steps: number; approved: number }[];
  packets: { count: number; median: number; max: number; cut: number };
  tokens: Spending;
  /** A second opinion follows an approving final review, so each rejection is a disagreement. */
  secondOpinions: { count: number; disagreed: number };
}

/** A plan's reviews of one kind, in series that each end at an approval. */
function countRounds(plans: Plan[], gate: "plan" | "step"): Rounds {
  const rounds: Rounds = { approvedIn: {}, reviewed: 0, capHits: 0 };
  for (const { history: { reviews }, rules } of plans) {
    const approved = new Set<string>();
    for (const { note, round, verdict } of reviews) {
      if (note === FINAL || gateOf({ key: note }) !== gate) continue;
      // A step's rounds go on counting when it is looked at again, and that is no new series.
      if (gate === "step" && approved.has(note)) continue;
      if (round === 1) rounds.reviewed++;
      if (verdict === "approved") {
        approved.add(note);
        rounds.approvedIn[round] = (rounds.approvedIn[round] ?? 0) + 1;
      } else if (round === rules.caps[gate]) rounds.capHits++;
    }
  }
  return rounds;
}

function firstPass(plans: Plan[]): Stats["firstPass"] {
  const firsts = plans.flatMap(({ history }) =>
    history.reviews.flatMap((review) => {
      if ([MASTER, FINAL].includes(review.note) || review.round !== 1) return [];
      const { ends } = noteHistory(history, review.note);
      const report = ends.slice(0, ends.indexOf(review)).findLast((end) => end.kind === "report");
      const approved = review.verdict === "approved";
      return [...report ? [report] : [], review]
        .map(({ type, model }) => ({ role: type, model: model || "unknown", approved }));
    })
  );
  const groups = Map.groupBy(firsts, ({ role, model }) => `${role} ${model}`);
  return [...groups].sort(([a], [b]) => a.localeCompare(b)).map(([, same]) => ({
    ...same[0],
    steps: same.length,
    approved: same.filter(({ approved }) => approved).length,
  }));
}

export function statsOf(plans: Plan[]): Stats {
  const dispatches = plans.flatMap(({ history }) => history.dispatches);
  const packets = dispatches.flatMap(({ packet }) => packet ?? []);
  const reviews = plans.flatMap(({ history }) => history.reviews);
  const opinions = reviews.filter(({ type }) => type === SECOND);
  const sizes = packets.map(({ size }) => size).sort((a, b) => a - b);
  return {
    plans: plans.map(({ id, history, steps }) => {
      const rounds = (key: string): number => noteHistory(history, key).reviews.length;
      return {
        id,
        planRounds: rounds(MASTER),
        steps: steps.map((step) => ({ id: step.id, rounds: rounds(step.key) })),
      };
    }),
    planReviews: countRounds(plans, "plan"),
    stepReviews: countRounds(plans, "step"),
    firstPass: firstPass(plans),
    packets: {
      count: sizes.length,
      median: sizes[sizes.length >> 1] ?? 0,
      max: sizes.at(-1) ?? 0,
      cut: packets.filter(({ whole }) => !whole).length,
    },
    tokens: spendingOf(plans),
    secondOpinions: {
      count: opinions.length,
      disagreed: opinions.filter(({ verdict }) => verdict === "changes").length,
    },
  };
}

export function statsText(stats: Stats): string {
  const { plans, planReviews, stepReviews, firstPass, packets, secondOpinions: second } = stats;
  const spent = spendingText(stats.tokens);
  if (!planReviews.reviewed && !stepReviews.reviewed) {
    return ["No review has been filed yet.", ...spent].join("\n\n");
  }
  const rounds = (name: string, { approvedIn, reviewed, capHits }: Rounds): string => {
    const spread = Object.entries(approvedIn).map(([round, times]) => `${times} in round ${round}`);
    return `${name}: ${reviewed} reviewed. Approved: ${spread.join(", ") || "none"}. ` +
      `The cap was hit ${count(capHits, "time")}.`;
  };
  const byPlan = plans.map(({ id, planRounds, steps }) => {
    return [id, String(planRounds), steps.map((step) => step.rounds).join(" ")];
  });
  const byModel = firstPass.map(({ role, model, steps, approved }) => {
    return [role, model, `${approved} of ${steps} (${Math.round(100 * approved / steps)}%)`];
  });
  const asked = count(second.count, "approving final review");
  return [
    tableText([["Plan", "Plan rounds", "Rounds per step"], ...byPlan]),
    `${rounds("Plans", planReviews)}\n${rounds("Steps", stepReviews)}`,
    tableText([["Agent", "Model", "Approved in round 1"], ...byModel]),
    `Packets: ${packets.count}, with a median of ${packets.median} characters and at most ${packets.max}. ${packets.cut} did not fit the budget.`,
    ...second.count ? [`The second opinion disagreed with ${second.disagreed} of ${asked}.`] : [],
    ...spent,
  ].join("\n\n");
}
