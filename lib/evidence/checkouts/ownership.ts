// Whose a remote's branch is, as far as the clone knows. Work goes into other people's, and never onto them.
import { commitAt, mergeBase } from "../../git/log.ts";
import { findGitValue, type GitOptions, gitSetting } from "../../git/run.ts";
import type { History } from "../../ledger/history.ts";

/** Whether the commit was made before the plan began, in any of its repos. */
export async function predatesPlan(
  { start }: History,
  commit: string,
  options: GitOptions,
): Promise<boolean> {
  for (const head of new Set(Object.values(start).map(({ head }) => head))) {
    if (head && await mergeBase([commit, head], options) === commit) return true;
  }
  return false;
}

/** Whether this clone created the remote's branch, with a push of work that was done since the plan began. */
export async function isPushedByPlan(
  history: History,
  remote: string,
  branch: string,
  options: GitOptions,
): Promise<boolean> {
  const args = ["reflog", "show", "--format=%H %gs", `refs/remotes/${remote}/${branch}`, "--"];
  const oldest = (await findGitValue(args, options))?.split("\n").at(-1) ?? "";
  const commit = /^(\w+) update by push$/.exec(oldest)?.[1];
  return commit !== undefined && !await predatesPlan(history, commit, options);
}

/** Whether the remote has the branch, and the person wrote none of the commits that it adds to `base`. */
export async function isOthersBranch(
  remote: string,
  branch: string,
  base: string,
  options: GitOptions,
): Promise<boolean> {
  const tip = await commitAt(`refs/remotes/${remote}/${branch}`, options);
  if (!tip) return false;
  const email = await gitSetting("user.email", options) ?? "";
  const own = ["rev-list", "-1", "--ignore-missing", "-i", "-F", `--author=${email}`];
  return !await findGitValue([...own, tip, `^refs/remotes/${remote}/${base}`, "--"], options);
}
