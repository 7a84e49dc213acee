// A branch that is already on the remote is a base, unless the plan made it or it has the person's
// open pull request. Only the remote and its host can say so for certain.
import { unlessFailed } from "../base/errors.ts";
import { addsToPlan, type Destination, planOfBranch } from "../evidence/checkouts/destination.ts";
import { isPushedByPlan, predatesPlan } from "../evidence/checkouts/ownership.ts";
import { commitAt } from "../git/log.ts";
import { askRemoteTip, fetchFrom } from "../git/remote.ts";
import type { WorkTree } from "../git/work_tree.ts";
import type { Plan } from "../plans/state/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { findForge } from "./forge.ts";
import { findPullRequest, hasOwnOpenRequest } from "./github.ts";

type Target = Destination & { workTree: WorkTree; branch: string };

/** Whether the plan may push to a branch that the remote has at the commit `tip`. */
export async function mayMoveBranch(
  workspace: Workspace,
  { id, history }: Plan,
  target: Target,
  tip: string,
): Promise<boolean> {
  const { workTree, remote, branch } = target;
  const options = { cwd: workTree.root, env: workspace.env };
  const owner = planOfBranch(workspace, branch);
  if (owner === id && !await predatesPlan(history, tip, options)) return true;
  if (owner && owner !== id && await addsToPlan(workspace, id, owner)) return true;
  if (await isPushedByPlan(history, remote!, branch, options)) return true;
  const forge = await findForge(target, options);
  if (forge.kind !== "github") return false;
  return await unlessFailed(() => hasOwnOpenRequest(forge, branch)) ?? false;
}

/** Whether the person's checked-out branch must be the base of the plan's own. If so, it is fetched. */
export async function mustBeBase(
  workspace: Workspace,
  plan: Plan,
  target: Target,
): Promise<boolean> {
  const { workTree, remote, branch } = target;
  const ref = `refs/remotes/${remote}/${branch}`;
  const known = await commitAt(ref, { cwd: workTree.root, env: workspace.env });
  const tip = await askRemoteTip(workTree, remote!, branch).catch(() => known);
  if (!tip || await mayMoveBranch(workspace, plan, target, tip)) return false;
  if (!known) await unlessFailed(() => fetchFrom(workTree, remote!, `refs/heads/${branch}:${ref}`));
  return true;
}

/** Whether the branch's pull request is merged or closed. Elsewhere than on GitHub, the branch is gone then. */
export async function hasRequestEnded({ env }: Workspace, target: Target): Promise<boolean> {
  const { workTree, remote, branch } = target;
  const forge = await findForge(target, { cwd: workTree.root, env });
  if (forge.kind !== "github") return !await askRemoteTip(workTree, remote!, branch);
  return (await unlessFailed(() => findPullRequest(forge, branch)))?.state !== "OPEN";
}
