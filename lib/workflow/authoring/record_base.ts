// Marks where a plan begins, so that whatever changes from then on is known.
import { statOf } from "../../base/read.ts";
import { takeBase } from "../../evidence/coverage/base.ts";
import { watchRepos } from "../../evidence/coverage/watch.ts";
import { LEDGER_FILE, listPlans, planFolder } from "../../plans/notes/files.ts";
import { isOpen } from "../../plans/state/state.ts";
import { isUnverified } from "../../plans/state/unverified.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { changePlan } from "../recording/change_plan.ts";
import { reviewerDefinition } from "../runs/reviewer_definition.ts";

/**
 * Records the base of the repos that have none. A plan from before vaultgate gets none until it is
 * worked on.
 */
export async function recordBase(workspace: Workspace, id: string): Promise<void> {
  await changePlan(workspace, id, async (state) => {
    const { plan } = state;
    const base = isOpen(state) && !plan.damage && !isUnverified(plan) &&
      await takeBase(workspace, plan);
    if (!base) return {};
    return { events: [{ ...base, reviewer: (await reviewerDefinition(workspace)).hash }] };
  });
  if (workspace.env.session) await watchRepos(workspace, workspace.env.session);
}

/** Records the base of each new plan that a shell command names, and so may have written. */
export async function recordNamedBases(workspace: Workspace, command: string): Promise<void> {
  const isNew = (id: string): boolean =>
    command.includes(id.split("/")[1]) &&
    !statOf(`${workspace.vault}/${planFolder(id)}/${LEDGER_FILE}`);
  for (const id of listPlans(workspace).filter(isNew)) await recordBase(workspace, id);
}
