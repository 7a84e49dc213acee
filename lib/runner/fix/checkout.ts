// Gives a shipped plan a checkout again, and brings its branches up to date there.
import { Failure } from "../../base/errors.ts";
import { oneLine, someOf } from "../../base/text.ts";
import { checkoutsOf } from "../../evidence/checkouts/checkouts.ts";
import { baseSetting, branchFor } from "../../evidence/checkouts/destination.ts";
import { gitAsPerson } from "../../git/commit.ts";
import { commitAt } from "../../git/log.ts";
import { currentBranch, type WorkTree } from "../../git/work_tree.ts";
import type { Trees } from "../../ledger/events.ts";
import { commandFor } from "../../plans/state/advice.ts";
import { type Plan, planRepos } from "../../plans/state/plan.ts";
import { loadPlan } from "../../plans/store/load.ts";
import type { OpenFinding } from "../../shipping/feedback/comments.ts";
import type { Survey } from "../../shipping/feedback/survey.ts";
import { changePlan } from "../../workflow/recording/change_plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { snapshotAt } from "../../worktrees/choose.ts";
import { listUncommitted } from "../../worktrees/start.ts";
import { layOutWorktrees, MAIN } from "../../worktrees/layout.ts";
import { withWorktreesLocked } from "../../worktrees/make.ts";
import { findMerging, mergeBranch } from "../../worktrees/merges.ts";
import { clearGitLocks, restoreWorktrees } from "../../worktrees/prepare.ts";

/** Refuses unless the person's checkout has the branch, with nothing uncommitted that would ship with a fix. */
async function requireCleanBranch(
  workspace: Workspace,
  plan: Plan,
  { pull }: Survey,
): Promise<void> {
  const { workTree, branch } = pull;
  const refusal = (cause: string): Failure =>
    new Failure(`Cannot fix ${plan.id} in "${workTree.root}": ${cause}`);
  if (await currentBranch(workTree, workspace.env) !== branch) {
    throw refusal(`${branch} is not checked out. Switch to it, or run without --here.`);
  }
  for (const checkout of checkoutsOf(workspace).filter(({ repo }) => pull.repos.includes(repo))) {
    const files = await listUncommitted(workspace, checkout);
    if (!files.length) continue;
    throw refusal(
      `it has uncommitted files: ${
        oneLine(someOf(files, 8))
      }. Commit or stash them, or switch to another branch.`,
    );
  }
}

/**
 * Records where the fix is made. That is the plan's worktrees, or the person's checkout if they ask
 * for it, or if the plan worked there and its branch is still checked out.
 */
async function chooseCheckout(
  workspace: Workspace,
  plan: Plan,
  surveys: Survey[],
  here: boolean,
): Promise<void> {
  const { history } = plan;
  const held: Survey[] = [];
  for (const survey of surveys) {
    if (await currentBranch(survey.pull.workTree, workspace.env) === survey.pull.branch) {
      held.push(survey);
    }
  }
  const isHere = here || (!history.worktrees && held.length > 0);
  if (held.length && !isHere) {
    const [{ pull }] = held;
    throw new Failure(
      `Cannot fix ${plan.id} in its worktree: you have ${pull.branch} checked out in "${pull.workTree.root}". ` +
        `Switch to another branch there, or run \`${commandFor(plan, "plan:fix")} --here\`.`,
    );
  }
  for (const survey of isHere ? surveys : []) await requireCleanBranch(workspace, plan, survey);
  if (isHere === !history.worktrees) return;

  const trees: Trees = {};
  const branches = new Map<string, string>();
  for (const host of checkoutsOf(workspace)) {
    const branch = history.commits.findLast(({ repo }) => repo === host.repo)?.branch;
    const start = history.start[host.repo]?.head;
    if (!start || !planRepos(plan).includes(host.repo)) continue;
    trees[host.repo] = await snapshotAt(workspace, host, start);
    const { root } = host.workTree;
    const unused = await branchFor(plan.id, { cwd: root, env: workspace.env });
    branches.set(root, branch ?? branches.get(root) ?? unused);
  }
  const worktrees = isHere ? undefined : layOutWorktrees(workspace, plan.id, MAIN, branches);
  await changePlan(
    workspace,
    plan.id,
    () => ({ events: [{ kind: "checkout", worktrees, trees }] }),
  );
}

/** Merges the remote's branch and then the base, as far as the first that conflicts. */
async function catchUp(
  workspace: Workspace,
  workTree: WorkTree,
  { pull, head, baseName, needsBase, isAhead, isRewritten }: Survey,
): Promise<{ finding: OpenFinding; commit: string } | undefined> {
  const own = `${pull.remote}/${pull.branch}`;
  if (isRewritten && isAhead) {
    throw new Failure(
      `Cannot merge ${own}: a forced push has rewritten it, and ${pull.branch} has newer commits. ` +
        `Rebase those with \`git rebase --fork-point ${own}\` in "${workTree.root}".`,
    );
  }
  if (isRewritten) await gitAsPerson(`follow ${own}`, ["reset", "-q", "--keep", head], workTree);
  for (const name of [own, ...needsBase ? [`${pull.baseRemote}/${baseName}`] : []]) {
    const files = await mergeBranch(workspace, workTree, name);
    if (!files.length) continue;
    const commit = (await findMerging(workspace, workTree))!;
    const ours = (await commitAt("HEAD", { cwd: workTree.root, env: workspace.env }))!;
    const describe = (): string =>
      `It is merged, apart from these files in ${pull.repos.join(", ")}: ${
        oneLine(someOf(files, 100))
      }. ` +
      "Resolve each so that both sides' work holds, and leave no markers. " +
      `\`git diff ${ours.slice(0, 12)}...${
        commit.slice(0, 12)
      } -- FILE\` shows what the other side changed.`;
    return {
      commit,
      finding: { id: commit, title: `The branch conflicts with ${name}`, describe },
    };
  }
}

/** Makes the plan's checkout ready for a fix, and gives the merges that an executor must resolve. */
export async function prepareFix(
  workspace: Workspace,
  before: Plan,
  surveys: Survey[],
  here = false,
): Promise<{ finding: OpenFinding; commit: string }[]> {
  await chooseCheckout(workspace, before, surveys, here);
  for (const { pull: { workTree, branch }, head, baseName } of surveys) {
    const run = (...args: string[]): Promise<string> =>
      gitAsPerson(`set up ${branch}`, args, workTree);
    const tip = await commitAt(`refs/heads/${branch}`, { cwd: workTree.root, env: workspace.env });
    if (!tip) await run("branch", "--no-track", branch, head);
    await withWorktreesLocked(workspace, () => run("config", baseSetting(branch), baseName));
  }
  const plan = await loadPlan(workspace, before.id);
  await clearGitLocks(workspace, plan);
  await restoreWorktrees(workspace, plan);
  const conflicts = [];
  for (const survey of surveys) {
    const { workTree } = checkoutsOf(workspace, plan).find(({ repo }) =>
      survey.pull.repos.includes(repo)
    )!;
    const conflict = await catchUp(workspace, workTree, survey);
    if (conflict) conflicts.push(conflict);
  }
  return conflicts;
}
