// The remote's branches that an agent's `git push` would move, and whether its plan may move them.
import { planOfBranch } from "../../evidence/checkouts/destination.ts";
import { isPushedByPlan, predatesPlan } from "../../evidence/checkouts/ownership.ts";
import { commitAt } from "../../git/log.ts";
import { findGitValue, gitLines, type GitOptions, gitSetting } from "../../git/run.ts";
import type { WorkTree } from "../../git/work_tree.ts";
import type { Plan } from "../../plans/state/plan.ts";
import { readHistoryOrEmpty } from "../../plans/store/histories.ts";
import type { Workspace } from "../../workspace/workspace.ts";

export interface PushTargets {
  /** A remote's name or its address. With none, git's config chooses. */
  remote?: string;
  /** `SOURCE`, `SOURCE:BRANCH`, or `:BRANCH` to delete it. `*` stands for every local branch. */
  refspecs: string[];
  /** The branch that an earlier command of the line switches to. */
  switchedTo?: string;
  /** Set when an earlier command of the line may move a branch. */
  movesFirst?: boolean;
}

/** The remote's branch and the local source of each ref that is pushed. */
async function listUpdates(
  { refspecs, switchedTo }: PushTargets,
  options: GitOptions,
): Promise<{ branch: string; source: string }[]> {
  const current = switchedTo ?? await findGitValue(["branch", "--show-current"], options) ?? "";
  if (!refspecs.length) {
    const mode = await gitSetting("push.default", options);
    const tracked = mode === "upstream" && await gitSetting(`branch.${current}.merge`, options);
    refspecs = [mode === "matching" ? "*" : `${current}:${tracked || current}`];
  }
  const all = ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"];
  const local = refspecs.includes("*") ? await gitLines(all, options) : [];
  return [...refspecs, ...local].map((refspec) => {
    const [source, target = source] = refspec.replace(/^\+/, "").split(":");
    const branch = /^(HEAD|@)$/.test(target) ? current : target.replace(/^(refs\/)?heads\//, "");
    return { branch, source };
  });
}

/** The first branch, as `origin/main`, that the push would move and that is not the plan's own. */
export async function findForeignTarget(
  workspace: Workspace,
  { history }: Plan,
  { root }: WorkTree,
  targets: PushTargets,
): Promise<string | undefined> {
  const options = { cwd: root, env: workspace.env };
  const known = await gitLines(["remote"], options);
  const remotes = known.filter((name) => name === targets.remote);
  for (const { branch, source } of await listUpdates(targets, options)) {
    for (const remote of remotes.length ? remotes : known) {
      const tip = await commitAt(`refs/remotes/${remote}/${branch}`, options);
      if (!tip || (!targets.movesFirst && source && tip === await commitAt(source, options))) {
        continue;
      }
      const owner = planOfBranch(workspace, branch);
      // A hook cannot ask for pull requests. `plan:ship` has, if it committed on the person's branch.
      const isOwn = history.commits.some((commit) => commit.branch === branch) ||
        await isPushedByPlan(history, remote, branch, options) ||
        (owner && !await predatesPlan(await readHistoryOrEmpty(workspace, owner), tip, options));
      if (!isOwn) return `${remote}/${branch}`;
    }
  }
}
