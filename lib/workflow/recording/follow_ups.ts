// Puts a review's follow-ups on the task list of the repo that it was about.
import { warnOnFailure } from "../../base/errors.ts";
import { addFollowUps } from "../../knowledge/tasks/follow_ups.ts";
import type { LedgerEvent } from "../../ledger/events.ts";
import { type Plan, planRepos } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";

export async function addToTaskLists(
  workspace: Workspace,
  plan: Plan,
  events: LedgerEvent[],
): Promise<void> {
  for (const event of events) {
    if (event.kind !== "review" || !event.followUps) continue;
    const { followUps } = event;
    const [repo] = plan.steps.find(({ key }) => key === event.note)?.repos ?? planRepos(plan);
    const folder = workspace.repos.find(({ name }) => name === repo)?.path ?? workspace.root!;
    // A task list in another vault is out of a hook's reach, so closing the plan tries again.
    const lead =
      `Cannot add a follow-up to the task list. It is kept in ${plan.id}, and added when that is closed.`;
    await warnOnFailure(
      workspace.env,
      lead,
      () => addFollowUps(workspace, folder, plan.id, followUps),
    );
  }
}
