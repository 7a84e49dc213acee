// What the person is asked before a plan is shipped from their own checkout.
import { unlessFailed } from "../base/errors.ts";
import { listFiles } from "../base/text.ts";
import { checkoutsIn, codeFilter, fileName } from "../evidence/checkouts/checkouts.ts";
import { findClaims } from "../evidence/safety/unclaimed.ts";
import type { Plan } from "../plans/state/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { findReadyBranches } from "./readiness.ts";

/** A sentence that names the files which would be pushed, and which the person may have changed. */
export async function describeDoubtfulFiles(workspace: Workspace, plan: Plan): Promise<string[]> {
  if (plan.history.worktrees) return [];
  // Shipping itself reports why it cannot go ahead.
  const ready = await unlessFailed(() => findReadyBranches(workspace, plan)) ?? [];
  const names = ready.flatMap(({ repos, workTree, approved, personsWork }) =>
    checkoutsIn(workspace, plan, repos).filter((each) => each.workTree.root === workTree.root)
      .flatMap((checkout) => {
        const isClaimed = findClaims(workspace, plan, checkout);
        return [...approved.keys()].filter(codeFilter(workspace, checkout))
          .filter((path) => personsWork.mixed.includes(path) || !isClaimed(path))
          .map((path) => fileName(checkout, path));
      })
  );
  return listFiles("It publishes changes that may be your own, and not an agent's", names);
}
