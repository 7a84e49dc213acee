// Notices commits that an executor made on the person's trunk. vaultgate does not move that branch.
import { count } from "../../base/text.ts";
import { shellQuote } from "../../claude/shell.ts";
import { gitLines } from "../../git/run.ts";
import { currentBranch, type WorkTree } from "../../git/work_tree.ts";
import { isTrunk } from "../../knowledge/tasks/branch.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** A sentence, if the trunk that is checked out has unpushed commits from an executor's run. */
export async function describeTrunkCommits(
  { env }: Workspace,
  { history }: Plan,
  repo: string,
  workTree: WorkTree,
): Promise<string[]> {
  const headAtStart = (run: string): string | undefined =>
    history.dispatches.find((each) => each.run === run)?.trees?.[repo]?.head;
  const first = history.ends.find(({ run, trees }) =>
    headAtStart(run) && trees?.[repo] && trees[repo].head !== headAtStart(run)
  );
  const branch = first && await currentBranch(workTree, env);
  const options = { cwd: workTree.root, env };
  if (!first || !branch || !await isTrunk(branch, options)) return [];
  const range = ["HEAD", "--not", `${headAtStart(first.run)}`, "--remotes"];
  const commits = await gitLines(
    ["rev-list", "--ignore-missing", "--first-parent", ...range],
    options,
  );
  if (!commits.length) return [];
  const undo = `git branch -f ${shellQuote(branch)} ${commits[commits.length - 1].slice(0, 10)}~`;
  return [
    `The local ${branch} of ${repo} has ${
      count(commits.length, "unpushed commit")
    } since an executor committed there. ` +
    `Once the plan is on a branch of its own, \`${undo}\` takes that off ${branch}.`,
  ];
}
