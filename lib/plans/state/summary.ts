// The facts in a closed plan's summary.
import { STEP_PREFIX } from "../notes/files.ts";
import { idsOf, worktreesOf } from "./plan.ts";
import type { PlanState } from "./state.ts";

/** The repos of every step that was approved, or that an executor worked on. */
export function reposTouched({ plan, steps }: PlanState): string[] {
  const approved = steps.flatMap(({ step, phase }) => phase === "approved" ? step.repos : []);
  return [...new Set([...approved, ...plan.history.workedRepos])].sort();
}

/** What a finished plan left undone or unreviewed, a sentence each. */
export function listExceptions({ plan, steps }: PlanState): string[] {
  const skipped = steps.filter(({ phase }) => phase === "skipped");
  const overridden = steps.filter(({ phase, reviews }) =>
    phase === "approved" && reviews.approval?.by === "person"
  );
  const lists = {
    "Dropped by a revision": idsOf(plan.dropped),
    "Written but never listed as a step": plan.unlisted.filter((name) => STEP_PREFIX.test(name)),
    "Done in a worktree, which may need merging": worktreesOf(plan),
    "Skipped by the user": skipped.map(({ step }) => step.id),
    "Approved by the user": overridden.map(({ step }) => step.id),
  };
  return Object.entries(lists).filter(([, names]) => names.length)
    .map(([label, names]) => `${label}: ${names.join(", ")}.`);
}
