// Merges other people's commits into a plan's branch. A merge that conflicts is committed with the
// branch's own side of those files, and their markers stay in the work tree as a step's work. So no
// commit has markers, and the resolution is reviewed and committed like any other change.
import { Failure } from "../base/errors.ts";
import { lastWords, runAsPerson } from "../base/programs.ts";
import { oneLine } from "../base/text.ts";
import { checkoutsOf, groupByWorkTree } from "../evidence/checkouts/checkouts.ts";
import { gitAsPerson } from "../git/commit.ts";
import { commitAt } from "../git/log.ts";
import { gitPaths } from "../git/run.ts";
import { PATHS_FROM_STDIN } from "../git/snapshot.ts";
import type { WorkTree } from "../git/work_tree.ts";
import type { Plan } from "../plans/state/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** The files of the work tree that a merge or a cherry-pick has left in conflict. */
export function listConflicts({ env }: Workspace, { root }: { root: string }): Promise<string[]> {
  return gitPaths(["diff", "-z", "--name-only", "--diff-filter=U"], { cwd: root, env });
}

/** The commit that is being merged into the work tree, if one is. */
export function findMerging({ env }: Workspace, { root }: WorkTree): Promise<string | undefined> {
  return commitAt("MERGE_HEAD", { cwd: root, env });
}

/** Commits the merge that is under way. */
async function concludeMerge(workspace: Workspace, workTree: WorkTree): Promise<void> {
  const conflicts = await listConflicts(workspace, workTree);
  if (conflicts.length) {
    const args = ["--literal-pathspecs", "reset", "-q", "HEAD", ...PATHS_FROM_STDIN];
    await gitAsPerson("merge", args, workTree, { input: conflicts.join("\0") });
  }
  // The hooks for new code would judge, and might rewrite, all that other people wrote.
  const args = ["commit", "-q", "--no-verify", "--no-edit", "--cleanup=strip"];
  await gitAsPerson("merge", args, workTree);
}

/**
 * Merges a remote's branch, and gives the files that conflict. If there are any, the merge is left
 * for `concludeMerge`. One that a killed run had begun is taken up again.
 */
export async function mergeBranch(
  workspace: Workspace,
  workTree: WorkTree,
  name: string,
): Promise<string[]> {
  const flags = ["-q", "--ff", "--no-commit", "--no-squash", "--no-autostash"];
  const args = ["git", "-c", "rerere.enabled=false", "merge", ...flags, `refs/remotes/${name}`];
  const result = await findMerging(workspace, workTree) ? undefined : await runAsPerson(args, {
    cwd: workTree.root,
  });
  const isUnderWay = await findMerging(workspace, workTree);
  if (result?.code && !isUnderWay) {
    throw new Failure(`Cannot merge ${name} in "${workTree.root}": ${oneLine(lastWords(result))}`);
  }
  const conflicts = await listConflicts(workspace, workTree);
  if (isUnderWay && !conflicts.length) await concludeMerge(workspace, workTree);
  return conflicts;
}

/** Commits the merges that the plan's last step of findings is to resolve, if that is still to do. */
export async function concludeMerges(workspace: Workspace, plan: Plan): Promise<void> {
  const merging = plan.history.feedback.at(-1)?.merging ?? [];
  for (const { workTree } of merging.length ? groupByWorkTree(checkoutsOf(workspace, plan)) : []) {
    if (merging.includes(await findMerging(workspace, workTree) ?? "")) {
      await concludeMerge(workspace, workTree);
    }
  }
}
