// Each approved step is one commit, so what an executor commits in a plan's worktree is uncommitted again.
import { gitAsPerson } from "../git/commit.ts";
import { commitAt, mergeBase } from "../git/log.ts";
import { findGitValue } from "../git/run.ts";
import { findUpstreamCommit } from "../git/upstream.ts";
import { baseBranch } from "../ledger/history.ts";
import type { Plan, Step } from "../plans/state/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { listOwnWorktrees, type OwnWorktree } from "./layout.ts";
import { isMade } from "./make.ts";

/** The commit that the step's work in the worktree builds on, if it has any there. */
function findParent(
  { history }: Plan,
  key: string,
  { repos, isMain }: OwnWorktree,
): string | undefined {
  if (!isMain) return history.start[repos[0]].head;
  for (const entry of history.entries.toReversed()) {
    // Since the step's last executor, vaultgate itself has moved the branch.
    if (entry.kind === "committed" && repos.includes(entry.repo)) return;
    const isStart = entry.kind === "merged" ||
      (entry.kind === "dispatch" && entry.role === "executor");
    if (isStart && entry.note === key) {
      return repos.map((repo) => entry.trees?.[repo]?.head).find(Boolean);
    }
  }
}

/** Takes the commits back, and leaves the files as they are. `plan` is as the step sees it. */
export async function undoExecutorCommits(
  workspace: Workspace,
  plan: Plan,
  step: Step,
): Promise<void> {
  for (
    const worktree of listOwnWorktrees(workspace, plan.history.worktrees, step.repos).filter(isMade)
  ) {
    const { root, host, branch, isMain, repos } = worktree;
    const parent = findParent(plan, step.key, worktree);
    if (!parent) continue;
    const options = { cwd: root, env: workspace.env };
    const [head, current] = await Promise.all([
      commitAt("HEAD", options),
      findGitValue(["branch", "--show-current"], options),
    ]);
    const isInPlace = current === (isMain ? branch : undefined);
    if (head === parent && isInPlace) continue;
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
