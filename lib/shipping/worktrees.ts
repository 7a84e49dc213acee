// What becomes of a closed plan's worktrees, and how its branches are shipped once they are gone.
import { Refusal } from "../base/errors.ts";
import { destinationOf } from "../evidence/checkouts/destination.ts";
import { noPersonsWork } from "../evidence/safety/persons_work.ts";
import { entriesOf, hasEntry } from "../git/edits.ts";
import { commitAt } from "../git/log.ts";
import { storeOptions } from "../git/store.ts";
import { approvedFiles } from "../ledger/history.ts";
import { hasWorktree, type Plan } from "../plans/state/plan.ts";
import { loadState } from "../plans/store/load.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { listOwnWorktrees } from "../worktrees/layout.ts";
import { isMade } from "../worktrees/make.ts";
import { removeWorktrees } from "../worktrees/remove.ts";
import { findPlanBranches, type PlanBranch } from "./branches.ts";
import { commitWork } from "./commits.ts";
import { commitMessage } from "./messages.ts";

/** The plan's repos whose worktrees are not on disk. Their work is on the plan's branch. */
export function listReposOnBranch(workspace: Workspace, { history }: Plan): string[] {
  return listOwnWorktrees(workspace, history.worktrees).flatMap((each) =>
    isMade(each) ? [] : each.repos
  );
}

/** The branches of those repos, as the person's checkout sees them. */
export async function findFinishedBranches(
  workspace: Workspace,
  plan: Plan,
): Promise<(PlanBranch & { tip: string })[]> {
  const found = [];
  const repos = listReposOnBranch(workspace, plan);
  for (
    const { host, branch, ...worktree } of listOwnWorktrees(
      workspace,
      plan.history.worktrees,
      repos,
    )
  ) {
    const files = approvedFiles(plan.history).filter(({ repo }) => worktree.repos.includes(repo));
    if (!files.length) continue;
    const options = await storeOptions(workspace, host);
    const tip = await commitAt(`refs/heads/${branch}`, options);
    if (!tip) {
      throw new Refusal(`Cannot ship ${plan.id}: its branch ${branch} is not in "${host.root}".`);
    }
    found.push({
      ...await destinationOf(workspace, host, { plan: plan.id, branch }),
      branch,
      workTree: host,
      options,
      repos: [...new Set(files.map(({ repo }) => repo))],
      paths: [...new Set(files.map(({ path }) => path))],
      alreadyCommitted: [],
      personsWork: noPersonsWork(),
      now: { tree: tip, head: tip },
      entries: await entriesOf(tip, options),
      tip,
    });
  }
  return found;
}

/** Commits the approved work that a closed plan's branches lack, and removes its worktrees. */
export async function leaveWorktrees(workspace: Workspace, id: string): Promise<void> {
  const state = await loadState(workspace, id);
  const { plan, phase } = state;
  if (phase !== "done" || !plan.history.worktrees) return;
  const gone = listReposOnBranch(workspace, plan);
  const files = approvedFiles(plan.history).filter(({ repo }) =>
    hasWorktree(plan, repo) && !gone.includes(repo)
  );
  const approved = new Map(files.map(({ repo, path, after }) => [`${repo}:${path}`, after]));
  const steps = state.steps.filter(({ phase }) => phase === "approved").map(({ step }) => step);
  for (const work of (await findPlanBranches(workspace, plan, files)).work) {
    const isAsApproved = (path: string): boolean =>
      work.repos.some((repo) =>
        hasEntry(work.entries, path, approved.get(`${repo}:${path}`) ?? "-")
      );
    const paths = work.paths.filter(isAsApproved);
    await commitWork(workspace, id, { ...work, paths }, steps, commitMessage(state, work.repos));
  }
  await removeWorktrees(workspace, plan);
}
