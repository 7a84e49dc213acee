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
  const ids = (chosen: PlanState["steps"]): string[] => chosen.map(({ step }) => step.id);
  const approved = steps.filter(({ phase }) => phase === "approved");
  const lists: [string, string[]][] = [
    ["Dropped by a revision", idsOf(plan.dropped)],
    ["Written but never listed as a step", plan.unlisted.filter((name) => STEP_PREFIX.test(name))],
    ["Done in a worktree, which may need merging", worktreesOf(plan)],
    ["Skipped by the user", ids(steps.filter(({ phase }) => phase === "skipped"))],
    [
      "Approved by the user",
      ids(approved.filter(({ reviews }) => reviews.approval?.by === "person")),
    ],
  ];
  return lists.filter(([, names]) => names.length)
    .map(([label, names]) => `${label}: ${names.join(", ")}.`);
}
