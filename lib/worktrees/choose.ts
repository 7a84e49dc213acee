// Decides where a plan works: in worktrees of its own, or in the person's checkout. The choice can
// change until an executor has run, and from then on the ledger's record holds.
import { Failure } from "../base/errors.ts";
import { oneLine, someOf } from "../base/text.ts";
import {
  type Checkout,
  checkoutsIn,
  checkoutsOf,
  excludedPaths,
} from "../evidence/checkouts/checkouts.ts";
import { baseSetting, branchFor, destinationOf } from "../evidence/checkouts/destination.ts";
import { snapshotCheckouts, withDirtyFiles } from "../evidence/checkouts/snapshots.ts";
import { gitAsPerson } from "../git/commit.ts";
import { commitAt } from "../git/log.ts";
import { gitLines, type GitOptions } from "../git/run.ts";
import { snapshotCommit } from "../git/snapshot.ts";
import { findWorkTree } from "../git/work_tree.ts";
import type { CheckoutChoice, Snapshot, Trees, Worktrees } from "../ledger/events.ts";
import { hasWorktree, type Plan, planRepos } from "../plans/state/plan.ts";
import { changePlan } from "../workflow/recording/change_plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { layOutWorktrees, listOwnWorktrees, MAIN } from "./layout.ts";
import { withWorktreesLocked } from "./make.ts";
import { removeWorktree } from "./remove.ts";
import { findNamedStart, findStart, listUncommitted, type Start, warnOfUnseen } from "./start.ts";

/** The flags of `plan:run` that choose. Without either, an earlier choice is made again. */
export interface CheckoutFlags {
  here?: boolean;
  base?: string;
}

function hasBegun({ history }: Plan): boolean {
  return history.workedRepos.size > 0 || history.bases.some(({ quick }) => quick) ||
    history.adopted;
}

/** The snapshot that a clean checkout of the commit gives. */
export async function snapshotAt(
  workspace: Workspace,
  host: Checkout,
  head: string,
): Promise<Snapshot> {
  const tree = await snapshotCommit(workspace, host.workTree, head, excludedPaths(workspace, host));
  return { tree, head, dirty: {} };
}

async function proposeHere(workspace: Workspace, plan: Plan): Promise<CheckoutChoice> {
  const checkouts = checkoutsIn(workspace, undefined, planRepos(plan));
  const branches: Record<string, string> = {};
  for (const checkout of checkouts) {
    const files = oneLine(someOf(await listUncommitted(workspace, checkout), 8));
    if (files) {
      throw new Failure(
        `Cannot begin ${plan.id} in your checkout: ${checkout.repo} has uncommitted files: ${files}. Commit them, or run \`git stash -u --\` with their names.`,
      );
    }
    const { base } = await destinationOf(workspace, checkout.workTree, { plan: plan.id });
    if (base) branches[checkout.repo] = base;
  }
  const snapshots = await snapshotCheckouts(workspace, checkouts);
  const trees = await withDirtyFiles(workspace, checkouts, snapshots);
  return { kind: "checkout", trees, branches };
}

/** Whether the plan's branch is still where an earlier choice put it, and another ref has all its commits. */
async function isUnused(
  plan: Plan,
  repo: string,
  branch: string,
  options: GitOptions,
): Promise<boolean> {
  const tip = await commitAt(`refs/heads/${branch}`, options);
  if (!tip || !hasWorktree(plan, repo) || tip !== plan.history.start[repo]?.head) return false;
  const refs = ["refs/heads", "refs/remotes", "refs/tags"];
  const args = ["for-each-ref", "--count=2", `--contains=${tip}`, ...refs];
  return (await gitLines(args, options)).length > 1;
}

/** The name of the plan's branch. One that exists is taken over only if nothing on it would be lost. */
async function chooseBranch(
  { env }: Workspace,
  plan: Plan,
  { repo, workTree }: Checkout,
  start: Start,
): Promise<string> {
  const options = { cwd: workTree.root, env };
  const branch = await branchFor(plan.id, options);
  const tip = await commitAt(`refs/heads/${branch}`, options);
  if (!tip || tip === start.commit || await isUnused(plan, repo, branch, options)) return branch;
  throw new Failure(
    `Cannot start the branch ${branch} in ${repo}: it exists. Rename it, or build on it with --base ${branch}.`,
  );
}

/** Plans a worktree for each of the repos, beside those that the plan `keeps`. */
async function proposeWorktrees(
  workspace: Workspace,
  plan: Plan,
  repos: string[],
  ref: string | undefined,
  keeps?: Worktrees,
): Promise<CheckoutChoice> {
  const hosts = checkoutsOf(workspace);
  const missing = repos.find((repo) => !hosts.some((host) => host.repo === repo));
  if (missing) {
    throw new Failure(
      `Cannot make a worktree of ${missing}: it is no git repo. Bring it back, or run with --here.`,
    );
  }
  const [created] = plan.newRepos;
  if (created && findWorkTree(workspace.root!)) {
    throw new Failure(
      `Cannot create the repo ${created} from a worktree: it would be inside your checkout. Run with --here.`,
    );
  }
  const names = new Map<string, string>();
  const branches: Record<string, string> = {};
  const trees: Trees = {};
  let isRefFound = false;
  for (const [root, sharing] of Map.groupBy(hosts, ({ workTree }) => workTree.root)) {
    const host = sharing.find(({ repo }) => repos.includes(repo));
    if (!host) continue;
    const named = ref === undefined ? undefined : await findNamedStart(workspace, host, ref);
    const start = named ?? await findStart(workspace, plan, host);
    const branch = await chooseBranch(workspace, plan, host, start);
    const { base } = start.base === branch ? await findStart(workspace, plan, host) : start;
    isRefFound ||= named !== undefined;
    names.set(root, branch);
    await warnOfUnseen(workspace, host, start);
    for (const each of sharing) {
      trees[each.repo] = await snapshotAt(workspace, each, start.commit);
      if (base) branches[each.repo] = base;
    }
  }
  if (ref !== undefined && !isRefFound && !keeps) {
    throw new Failure(`Cannot start ${plan.id} from "${ref}": no branch or commit has that name.`);
  }
  const added = layOutWorktrees(workspace, plan.id, MAIN, names);
  const worktrees = { ...added, ...keeps, repos: { ...keeps?.repos, ...added.repos } };
  return { kind: "checkout", worktrees, trees, branches, ref };
}

/** Works out where the plan would run, and gives the event to record if that is new. It changes nothing, but fetches. */
export async function proposeCheckout(
  workspace: Workspace,
  plan: Plan,
  { here, base }: CheckoutFlags,
): Promise<CheckoutChoice | undefined> {
  const { worktrees, choices } = plan.history;
  const last = choices.at(-1);
  // A repo that a step creates is nobody's checkout yet, so it is made in the workspace.
  const repos = planRepos(plan).filter((repo) => !plan.newRepos.includes(repo));
  if (!hasBegun(plan)) {
    const isHere = here || (base === undefined && last !== undefined && !worktrees);
    if (isHere) return await proposeHere(workspace, plan);
    return await proposeWorktrees(workspace, plan, repos, base ?? last?.ref);
  }
  if ((here && worktrees) || (base !== undefined && base !== last?.ref)) {
    const flag = here ? "--here" : "--base";
    throw new Failure(
      `Cannot move ${plan.id}: its work has begun, and carries on where it is. Run it without ${flag}.`,
    );
  }
  const added = repos.filter((repo) => !hasWorktree(plan, repo));
  if (!worktrees) {
    workspace.env.warn(`${plan.id} was begun in your checkout, and carries on there.`);
  } else if (added.length) {
    return await proposeWorktrees(workspace, plan, added, last?.ref, worktrees);
  }
}

/** Records the choice. The unused worktrees and branches of an earlier one are removed first. */
export async function recordCheckout(
  workspace: Workspace,
  plan: Plan,
  choice: CheckoutChoice,
): Promise<void> {
  const { choices, worktrees, start } = plan.history;
  const describe = ({ worktrees, trees, branches, ref }: CheckoutChoice): string =>
    JSON.stringify([worktrees, trees, branches, ref]);
  if (choices.slice(-1).map(describe).includes(describe(choice))) return;
  for (const worktree of hasBegun(plan) ? [] : listOwnWorktrees(workspace, worktrees).reverse()) {
    const { host, hostOptions, branch, repos: [repo] } = worktree;
    await removeWorktree(workspace, plan, worktree);
    const isNeeded = choice.worktrees && start[repo]?.head === choice.trees[repo]?.head;
    if (!isNeeded && await isUnused(plan, repo, branch, hostOptions)) {
      await gitAsPerson(`delete the unused branch ${branch}`, ["branch", "-D", branch], host);
    }
  }
  for (const { host, branch, repos: [repo] } of listOwnWorktrees(workspace, choice.worktrees)) {
    const base = choice.branches?.[repo];
    if (!base) continue;
    const args = ["config", baseSetting(branch), base];
    await withWorktreesLocked(workspace, () => gitAsPerson("record the base", args, host));
  }
  await changePlan(workspace, plan.id, () => ({ events: [choice] }));
}
