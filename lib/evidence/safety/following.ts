// Whether a plan goes on by itself with another branch than the one that it recorded.
import { findOperationUnderWay } from "../../git/commit.ts";
import { editsBetween } from "../../git/edits.ts";
import { commitAt, mergeBase } from "../../git/log.ts";
import type { GitOptions } from "../../git/run.ts";
import type { WorkTree } from "../../git/work_tree.ts";
import { isTrunk } from "../../knowledge/tasks/branch.ts";
import { approvedFiles, listExecutorEdits } from "../../ledger/history.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { planOfBranch } from "../checkouts/destination.ts";

/** Whether the commits since `from` change only files that the plan has worked on. */
async function addsOnlyPlansWork(
  { history }: Plan,
  repo: string,
  from: string,
  options: GitOptions,
): Promise<boolean> {
  const written = listExecutorEdits(history.ends, repo);
  const approved = approvedFiles(history).filter((file) => file.repo === repo);
  const own = new Set([...written, ...approved].map(({ path }) => path));
  return (await editsBetween(from, "HEAD", options)).every(({ path }) => own.has(path));
}

/**
 * The plan follows a branch that holds all of the recorded one. If that branch would be pushed, it
 * must also hold nobody else's commits.
 */
export async function mayFollow(
  workspace: Workspace,
  plan: Plan,
  workTree: WorkTree,
  { repo, recorded, current }: { repo: string; recorded: string; current?: string },
): Promise<boolean> {
  const options = { cwd: workTree.root, env: workspace.env };
  if (!current && await findOperationUnderWay(workTree, workspace.env) === "rebase") return true;
  if (plan.history.foreignBranches.has(`${repo}:${current}`)) return false;
  // Work on a trunk, or on another plan's branch, is moved to the plan's own before it is committed.
  const isSafe = current !== undefined &&
    (await isTrunk(current, options) || planOfBranch(workspace, current) !== undefined);
  const tip = await commitAt(`refs/heads/${recorded}`, options);
  // The recorded branch is gone when it has been merged or renamed.
  const last = tip ?? plan.history.workBranches[repo].commit;
  if (!last || (!tip && isSafe)) return true;
  if (await mergeBase([last, "HEAD"], options) !== last) return false;
  return !tip || isSafe || addsOnlyPlansWork(plan, repo, tip, options);
}
