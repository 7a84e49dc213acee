// How a pull request's branch stands against the remote, the base and the approvals.
import { verifyRange } from "../../evidence/coverage/verify.ts";
import { emptyTree } from "../../git/edits.ts";
import { commitAt, mergeBase } from "../../git/log.ts";
import { fetchFrom } from "../../git/remote.ts";
import { findGitValue, tryGit } from "../../git/run.ts";
import { storeOptions } from "../../git/store.ts";
import type { WorkTree } from "../../git/work_tree.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** A branch in one git repo, and the remotes that have it and its base. */
export interface RemoteBranch {
  workTree: WorkTree;
  repos: string[];
  branch: string;
  remote: string;
  baseRemote: string;
}

export interface BranchStanding {
  /** The commits at the tips of the remote's branch and of the base. */
  head: string;
  base: string;
  /** Whether the local branch has commits that the remote never had. */
  isAhead: boolean;
  /** Whether a forced push took commits of the local branch off the remote's. */
  isRewritten: boolean;
  /** Whether the base must be merged into the branch. */
  needsBase: boolean;
  /** The files that the remote's branch changes, and no approval covers. */
  unreviewed: string[];
}

/** Fetches the branch and its base, and compares them. It moves no local branch. */
export async function compareBranch(
  workspace: Workspace,
  { workTree, repos, branch, remote, baseRemote }: RemoteBranch,
  { base: baseName, needsBase }: { base: string; needsBase: boolean },
): Promise<BranchStanding> {
  const options = await storeOptions(workspace, workTree);
  async function fetchTip(from: string, name: string): Promise<string> {
    const ref = `refs/remotes/${from}/${name}`;
    await fetchFrom(workTree, from, `+refs/heads/${name}:${ref}`);
    return (await commitAt(ref, options))!;
  }
  const head = await fetchTip(remote, branch);
  const base = await fetchTip(baseRemote, baseName);
  const tip = await commitAt(`refs/heads/${branch}`, options) ?? head;
  const shared = await mergeBase([tip, head], options);
  const everPushed = ["merge-base", "--fork-point", `refs/remotes/${remote}/${branch}`, tip];
  const pushed = shared === tip ? tip : await findGitValue(everPushed, options) ?? shared;
  const from = await mergeBase([head, base], options) ?? await emptyTree(options);
  // GitHub finds a conflict only some time after it is asked.
  const trial = ["merge-tree", "--write-tree", head, base];
  const { uncovered } = await verifyRange(workspace, { workTree, repos, from, to: head, options });
  return {
    head,
    base,
    isAhead: pushed !== tip,
    isRewritten: pushed !== shared,
    needsBase: from !== base && (needsBase || (await tryGit(trial, options)).code === 1),
    unreviewed: uncovered,
  };
}
