// Which branch a plan may push to. One that is already on the remote is a base, unless the plan made
// it or it has the person's open pull request. Only the remote and its host can say so for certain.
import { Failure, unlessFailed } from "../base/errors.ts";
import {
  addsToPlan,
  type Destination,
  destinationOf,
  planOfBranch,
} from "../evidence/checkouts/destination.ts";
import { isPushedByPlan, predatesPlan } from "../evidence/checkouts/ownership.ts";
import { recordIfDefaultBranch } from "../git/commit.ts";
import { commitAt } from "../git/log.ts";
import { askRemoteTip, fetchFrom } from "../git/remote.ts";
import type { GitOptions } from "../git/run.ts";
import { storeOptions } from "../git/store.ts";
import type { WorkTree } from "../git/work_tree.ts";
import type { Plan } from "../plans/state/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { findForge } from "./forge.ts";
import { findPullRequest, hasOwnOpenRequest } from "./github.ts";

/** The branch that takes a plan's work in one work tree. */
export interface Target extends Destination {
  workspace: Workspace;
  plan: Plan;
  workTree: WorkTree;
  /** Options for git commands that read the work tree's repo and vaultgate's snapshots of it. */
  options: GitOptions;
  branch: string;
}

/** Whether the plan may push to a branch that the remote has at the commit `tip`. */
export async function mayMoveBranch(target: Target, tip: string): Promise<boolean> {
  const { workspace, plan: { id, history }, remote, branch, options } = target;
  const owner = planOfBranch(workspace, branch);
  if (owner === id && !await predatesPlan(history, tip, options)) return true;
  if (owner && owner !== id && await addsToPlan(workspace, id, owner)) return true;
  if (await isPushedByPlan(history, remote!, branch, options)) return true;
  const forge = await findForge(target, options);
  if (forge.kind !== "github") return false;
  return await unlessFailed(() => hasOwnOpenRequest(forge, branch)) ?? false;
}

/** Whether the checked-out branch must be the base of the plan's own. If so, it is fetched. */
async function mustBeBase(target: Target): Promise<boolean> {
  const { workspace, plan, workTree, options, remote, branch, current } = target;
  const owner = planOfBranch(workspace, branch);
  if (!remote || branch !== current || owner === plan.id) return false;
  if (owner) {
    // Another plan's branch takes this work only while its pull request is open.
    const forge = await findForge(target, options);
    if (forge.kind !== "github") return !await askRemoteTip(workTree, remote, branch);
    return (await unlessFailed(() => findPullRequest(forge, branch)))?.state !== "OPEN";
  }
  if (await recordIfDefaultBranch(workTree, remote, branch)) return true;
  const ref = `refs/remotes/${remote}/${branch}`;
  const known = await commitAt(ref, options);
  const tip = await askRemoteTip(workTree, remote, branch).catch(() => known);
  if (!tip || await mayMoveBranch(target, tip)) return false;
  if (!known) await unlessFailed(() => fetchFrom(workTree, remote, `refs/heads/${branch}:${ref}`));
  return true;
}

export async function findTarget(
  workspace: Workspace,
  plan: Plan,
  workTree: WorkTree,
): Promise<Target> {
  const options = await storeOptions(workspace, workTree);
  async function find(isBase: boolean): Promise<Target> {
    const { branch, ...rest } = await destinationOf(workspace, workTree, { plan: plan.id, isBase });
    if (branch) return { ...rest, workspace, plan, workTree, options, branch };
    throw new Failure(
      `Cannot commit in "${workTree.root}": its HEAD is detached. Put it on a branch with \`git switch -c NAME\`.`,
    );
  }
  const target = await find(false);
  return await mustBeBase(target) ? find(true) : target;
}
