// Marks where a plan begins, so that whatever changes from then on is known.
import { baseFor } from "../evidence/base.ts";
import { watchRepos } from "../evidence/watch.ts";
import { isOpen } from "../plans/state.ts";
import { isUnverified } from "../plans/unverified.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { changePlan } from "./change_plan.ts";
import { reviewerDefinition } from "./reviewer_definition.ts";

/** Records the base of the repos that have none. A plan from before vaultgate gets none until it is worked on. */
export async function recordBase(workspace: Workspace, id: string): Promise<void> {
  await changePlan(workspace, id, async (state) => {
    const { plan } = state;
    const base = isOpen(state) && !plan.damage && !isUnverified(plan) &&
      await baseFor(workspace, plan);
    return {
      events: base ? [{ ...base, reviewer: (await reviewerDefinition(workspace)).hash }] : [],
    };
  });
  if (workspace.env.session) await watchRepos(workspace, workspace.env.session);
}
