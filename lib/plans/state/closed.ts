// A closed plan is a record. Only a revision or a new `## Plan` reopens it, so any other edit to
// its notes is ignored.
import { hasText, isDefining, isReport } from "../notes/parts.ts";
import type { Plan, PlanNote } from "./plan.ts";
import { reviewStateOf } from "./review_state.ts";

function definingCount({ parts }: Pick<PlanNote, "parts">): number {
  return parts.filter((part) => isDefining(part) && hasText(part)).length;
}

/** Counts the sections of each note that define work, for the receipt that closes the plan. */
export function definingCounts({ master, steps }: Plan): Record<string, number> {
  return Object.fromEntries([master, ...steps].map((note) => [note.key, definingCount(note)]));
}

/** Returns the plan as it was at closing, unless it is open or has been reopened. */
export function asClosed(plan: Plan): Plan {
  const { history, rules, renames } = plan;
  if (plan.damage || history.ending !== "closed") return plan;
  const recorded = history.defining;
  const counts = recorded &&
    new Map(Object.entries(recorded).map(([key, count]) => [renames.get(key) ?? key, count]));
  // Older ledgers have no count. The sections above the last report are then taken as reviewed.
  const judgedCount = ({ key, parts }: PlanNote): number => {
    if (counts) return counts.get(key) ?? 0;
    const last = parts.findLastIndex(isReport);
    return definingCount({ parts: parts.slice(0, Math.max(0, last)) });
  };
  if ([plan.master, ...plan.steps].some((note) => definingCount(note) > judgedCount(note))) {
    return plan;
  }
  const asJudged = <Note extends PlanNote>(note: Note): Note => {
    const hash = reviewStateOf(note, history, rules).approval?.judged ?? note.hash;
    return { ...note, hash, problems: [] };
  };
  const steps = plan.steps.filter(({ key }) => counts?.has(key) ?? true);
  return { ...plan, master: asJudged(plan.master), steps: steps.map(asJudged) };
}
