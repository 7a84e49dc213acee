// Puts approved work on the plan's branch.
import { warnOnFailure } from "../base/errors.ts";
import { isApart } from "../ledger/history.ts";
import type { Plan, Step } from "../plans/state/plan.ts";
import type { PlanState } from "../plans/state/state.ts";
import { commitStep } from "../shipping/commits.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { undoExecutorCommits } from "../worktrees/own_commits.ts";

/** The approved steps whose latest approval no commit has followed. */
export function listUncommittedSteps({ plan, steps }: PlanState): Step[] {
  const uncommitted = new Map<string, Set<string>>();
  for (const entry of plan.history.entries) {
    if ("files" in entry && entry.note && entry.files) {
      uncommitted.set(entry.note, new Set(entry.files.map(({ repo }) => repo)));
    }
    if (entry.kind !== "committed") continue;
    for (const key of entry.steps) uncommitted.get(key)?.delete(entry.repo);
  }
  return steps.flatMap(({ step, phase }) =>
    phase === "approved" && !isApart(plan.history, step.key) && uncommitted.get(step.key)?.size
      ? step
      : []
  );
}

/** Commits a step. A failure is reported and the run goes on, since shipping tries again. */
export async function commitApproved(workspace: Workspace, plan: Plan, step: Step): Promise<void> {
  await warnOnFailure(workspace.env, `${step.id} is approved, and not committed.`, async () => {
    await undoExecutorCommits(workspace, plan, step);
    await commitStep(workspace, plan, step);
  });
}
