// Gives a shipped plan a checkout again, and brings its branches up to date there.
import { Failure } from "../../base/errors.ts";
import { oneLine, someOf } from "../../base/text.ts";
import { checkoutsIn } from "../../evidence/checkouts/checkouts.ts";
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
import { clearGitLocks, prepareWorktrees } from "../../worktrees/prepare.ts";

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
  for (const checkout of checkoutsIn(workspace, undefined, pull.repos)) {
    const files = oneLine(someOf(await listUncommitted(workspace, checkout), 8));
    if (!files) continue;
    throw refusal(
      `it has uncommitted files: ${files}. Commit them, run \`git stash -u --\` with their names, or switch to another branch.`,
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
  let isHere = here;
  for (const { pull: { workTree, branch } } of here ? [] : surveys) {
    if (await currentBranch(workTree, workspace.env) !== branch) continue;
    isHere = true;
    if (!history.worktrees) break;
    throw new Failure(
      `Cannot fix ${plan.id} in its worktree: you have ${branch} checked out in "${workTree.root}". ` +
        `Switch to another branch there, or run \`${commandFor(plan, "plan:fix")} --here\`.`,
    );
  }
  for (const survey of isHere ? surveys : []) await requireCleanBranch(workspace, plan, survey);
  if (isHere === !history.worktrees) return;

  const trees: Trees = {};
  const branches = new Map<string, string>();
  for (const host of checkoutsIn(workspace, undefined, planRepos(plan))) {
    const branch = history.commits.findLast(({ repo }) => repo === host.repo)?.branch;
    const start = history.start[host.repo]?.head;
    if (!start) continue;
    trees[host.repo] = await snapshotAt(workspace, host, start);
    const { root } = host.workTree;
    const unused = await branchFor(plan.id, { cwd: root, env: workspace.env });
    branches.set(root, branch ?? branches.get(root) ?? unused);
  }
  const worktrees = isHere ? undefined : layOutWorktrees(workspace, plan.id, MAIN, branches);
  const choice = { kind: "checkout", worktrees, trees } as const;
  await changePlan(workspace, plan.id, () => ({ events: [choice] }));
}

/** Merges the remote's branch and then the base, as far as the first that conflicts. Its commit is the finding's id. */
async function catchUp(
  workspace: Workspace,
  workTree: WorkTree,
  { pull, head, baseName, needsBase, isAhead, isRewritten }: Survey,
): Promise<OpenFinding | undefined> {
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
    const id = (await findMerging(workspace, workTree))!;
    const ours = (await commitAt("HEAD", { cwd: workTree.root, env: workspace.env }))!;
    const names = oneLine(someOf(files, 100));
    const diff = `git diff ${ours.slice(0, 12)}...${id.slice(0, 12)} -- FILE`;
    const describe = (): string =>
      `It is merged, apart from these files in ${pull.repos.join(", ")}: ${names}. ` +
      "Resolve each so that both sides' work holds, and leave no markers. " +
      `\`${diff}\` shows what the other side changed.`;
    return { id, title: `The branch conflicts with ${name}`, describe };
  }
}

/** Makes the plan's checkout ready for a fix, and gives the merges that an executor must resolve. */
export async function prepareFix(
  workspace: Workspace,
  before: Plan,
  surveys: Survey[],
  here = false,
): Promise<OpenFinding[]> {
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
  // The repo's hooks run on a merge and on the push, and may need what the set-up installs.
  await prepareWorktrees(workspace, plan);
  const conflicts = [];
  for (const survey of surveys) {
    const [{ workTree }] = checkoutsIn(workspace, plan, survey.pull.repos);
    const conflict = await catchUp(workspace, workTree, survey);
    if (conflict) conflicts.push(conflict);
  }
  if (!conflicts.length) await prepareWorktrees(workspace, plan);
  return conflicts;
}
