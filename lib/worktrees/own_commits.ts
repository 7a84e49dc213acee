// Each approved step is one commit, so what an executor commits in a plan's worktree is uncommitted again.
import { gitAsPerson } from "../git/commit.ts";
import { commitAt, mergeBase } from "../git/log.ts";
import { findUpstreamCommit } from "../git/upstream.ts";
import { currentBranch, workTreeAt } from "../git/work_tree.ts";
import { baseBranch } from "../ledger/history.ts";
import type { Plan, Step } from "../plans/state/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { listOwnWorktrees, type OwnWorktree } from "./layout.ts";
import { isMade } from "./make.ts";

/** The commits at which the step's last executor found and left the worktree, unless vaultgate has moved it since. */
function findExecutorRange(
  { history }: Plan,
  key: string,
  { repos, isMain }: OwnWorktree,
): { from?: string; to?: string } {
  let to: string | undefined;
  for (const entry of history.entries.toReversed()) {
    if (isMain && entry.kind === "committed" && repos.includes(entry.repo)) break;
    if (!("note" in entry) || entry.note !== key) continue;
    if (entry.kind === "merged") break;
    const head = "trees" in entry
      ? repos.map((repo) => entry.trees?.[repo]?.head).find(Boolean)
      : undefined;
    if (entry.kind === "report" || entry.kind === "ended") to ??= head;
    if (entry.kind === "dispatch" && entry.role === "executor") return { from: head, to };
  }
  return {};
}

/** Takes the commits back, and leaves the files as they are. `plan` is as the step sees it. */
export async function undoExecutorCommits(
  workspace: Workspace,
  plan: Plan,
  step: Step,
): Promise<void> {
  const worktrees = listOwnWorktrees(workspace, plan.history.worktrees, step.repos);
  for (const worktree of worktrees.filter(isMade)) {
    const { root, host, branch, isMain, repos, options } = worktree;
    const { from: parent, to } = findExecutorRange(plan, step.key, worktree);
    if (!parent) continue;
    const head = await commitAt("HEAD", options);
    const current = await currentBranch(workTreeAt(root)!, workspace.env);
    const isInPlace = current === (isMain ? branch : undefined);
    // A commit that came after the executor ended is the person's.
    if (head !== to || (head === parent && isInPlace)) continue;
    // Commits that came with a pull are not the executor's, and stay.
    const upstream = isMain && isInPlace && head &&
      await findUpstreamCommit(head, baseBranch(plan.history, repos[0]), options);
    if (upstream && await mergeBase([upstream, parent], options) !== upstream) continue;
    const run = (...args: string[]): Promise<string> =>
      gitAsPerson("take back an executor's commits", args, { ...host, root });
    await (isMain
      ? run("symbolic-ref", "HEAD", `refs/heads/${branch}`)
      : run("update-ref", "--no-deref", "HEAD", parent));
    await run("reset", "-q", parent);
  }
}
