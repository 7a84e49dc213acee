// Makes and discards one git worktree. A marker is written first and removed last, so a worktree
// that a kill left unfinished is known, and holds nobody's work.
import { Failure } from "../base/errors.ts";
import { withLock } from "../base/lock.ts";
import { entryNames, statOf } from "../base/read.ts";
import { remove, writeFile } from "../base/write.ts";
import { changeOutputs, copiesKey } from "../evidence/checkouts/outputs.ts";
import { gitAsPerson } from "../git/commit.ts";
import { commitAt } from "../git/log.ts";
import { findGitValue } from "../git/run.ts";
import { linkedWorktrees, workTreeAt } from "../git/work_tree.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { markerOf, type OwnWorktree } from "./layout.ts";

/** Runs `action` while no other runner adds or removes a worktree, which git does not make safe. */
export function withWorktreesLocked<T>(
  { worktrees }: Workspace,
  action: () => Promise<T>,
): Promise<T> {
  Deno.mkdirSync(worktrees, { recursive: true });
  return withLock(worktrees, action, Infinity);
}

export function isMade(worktree: OwnWorktree): boolean {
  return workTreeAt(worktree.root)?.commonDir === worktree.host.commonDir &&
    !statOf(markerOf(worktree, "unfinished"));
}

async function clear(worktree: OwnWorktree): Promise<void> {
  const { root, host } = worktree;
  writeFile(markerOf(worktree, "unfinished"), "");
  remove(markerOf(worktree, "set-up"));
  remove(markerOf(worktree, "first-set-up"));
  remove(root);
  // `git worktree prune` would also forget the person's worktrees on a drive that is not mounted.
  if (!linkedWorktrees(host).includes(root)) return;
  await gitAsPerson("remove a worktree", ["worktree", "remove", "-f", "-f", root], host);
}

/** Deletes a worktree with all that is in it. */
export function discardWorktree(workspace: Workspace, worktree: OwnWorktree): Promise<void> {
  return withWorktreesLocked(workspace, async () => {
    await clear(worktree);
    remove(markerOf(worktree, "unfinished"));
    for (const key of [worktree.root, copiesKey(worktree.root)]) {
      await changeOutputs(workspace, key, () => []);
    }
  });
}

/** Checks out the plan's branch, which starts at `commit` if it is not there, or else just the commit. */
export function makeWorktree(
  workspace: Workspace,
  worktree: OwnWorktree,
  commit: string,
): Promise<void> {
  const { root, host, branch, isMain, hostOptions } = worktree;
  const ref = `refs/heads/${branch}`;
  const run = (...args: string[]): Promise<string> =>
    gitAsPerson(`make a worktree for ${branch}`, args, host);
  return withWorktreesLocked(workspace, async () => {
    if (!statOf(markerOf(worktree, "unfinished")) && entryNames(root).length) {
      throw new Failure(
        `Cannot make a worktree in "${root}": it has files, and is no worktree of "${host.root}". Move it away.`,
      );
    }
    await clear(worktree);
    if (isMain && !await commitAt(ref, hostOptions)) {
      await run("branch", "--no-track", branch, commit);
    }
    const holder = isMain &&
      await findGitValue(["for-each-ref", "--format=%(worktreepath)", ref], hostOptions);
    if (holder) {
      throw new Failure(
        `Cannot make a worktree for ${branch}: "${holder}" has that branch checked out. Switch to another there.`,
      );
    }
    await run("worktree", "add", "-q", ...isMain ? [root, branch] : ["--detach", root, commit]);
    remove(markerOf(worktree, "unfinished"));
  });
}
