// Records what checkouts hold now, as git trees.
import { Failure, warnOnFailure } from "../../base/errors.ts";
import { isFolder } from "../../base/read.ts";
import { editsBetween, type FileEdit } from "../../git/edits.ts";
import { commitAt } from "../../git/log.ts";
import { snapshotRepo } from "../../git/snapshot.ts";
import { storeOptions } from "../../git/store.ts";
import type { Snapshot, Trees } from "../../ledger/events.ts";
import { commandFor } from "../../plans/state/advice.ts";
import { hasWorktree, type Plan, planRepos } from "../../plans/state/plan.ts";
import { CONFIG_FILE, type Workspace } from "../../workspace/workspace.ts";
import { type Checkout, checkoutsIn, codeFilter, excludedPaths, reposOf } from "./checkouts.ts";
import { outputsOf } from "./outputs.ts";

/** Past this many uncommitted files, a snapshot does not list them. */
const MAX_DIRTY = 500;

/** The checkouts of a plan's repos. It throws if one is gone, since its changes are unknown. */
export function planCheckouts(
  workspace: Workspace,
  plan: Plan,
  repos = planRepos(plan),
): Checkout[] {
  const checkouts = checkoutsIn(workspace, plan, repos);
  const { start, settled, ends } = plan.history;
  const recorded = [start, settled, ...ends.map(({ trees }) => trees)];
  for (const name of repos.filter((each) => !checkouts.some(({ key }) => key === each))) {
    const path = reposOf(workspace, plan).find((repo) => repo.name === name)?.path;
    if (path && hasWorktree(plan, name)) {
      throw new Failure(
        `Cannot tell what changed in ${name}: its worktree "${path}" is not there. The user can run \`${
          commandFor(plan, "plan:run")
        }\`, which makes it again from its branch.`,
      );
    }
    const wasRepo = recorded.some((trees) => trees?.[name]);
    if (!wasRepo && path && (isFolder(path) || plan.newRepos.includes(name))) continue;
    const cause = path ? `no git repo is at "${path}"` : "the config does not list it";
    throw new Failure(
      `Cannot tell what changed in ${name}: ${cause}. Bring it back, or have the user correct "repos" in ${CONFIG_FILE}.`,
    );
  }
  return checkouts;
}

export function planTrees(workspace: Workspace, plan: Plan, repos?: string[]): Promise<Trees> {
  return snapshotCheckouts(workspace, planCheckouts(workspace, plan, repos));
}

export async function snapshotCheckout(
  workspace: Workspace,
  checkout: Checkout,
): Promise<Snapshot> {
  const { workTree } = checkout;
  const [tree, head] = await Promise.all([
    snapshotRepo(workspace, workTree, {
      always: excludedPaths(workspace, checkout),
      untracked: outputsOf(workspace, workTree.root),
    }),
    commitAt("HEAD", { cwd: workTree.root, env: workspace.env }),
  ]);
  return { tree, head };
}

/** The code in which a snapshot differs from its commit. */
export async function listUncommittedCode(
  workspace: Workspace,
  checkout: Checkout,
  { head, tree }: Snapshot,
): Promise<FileEdit[]> {
  const isCode = codeFilter(workspace, checkout);
  const all = await editsBetween(head, tree, await storeOptions(workspace, checkout.workTree));
  return all.filter(({ path }) => isCode(path));
}

/** Adds each checkout's uncommitted files to its snapshot, so it can be rebuilt without the store. */
export async function withDirtyFiles(
  workspace: Workspace,
  checkouts: Checkout[],
  trees: Trees,
): Promise<Trees> {
  const entries = checkouts.filter(({ key }) => trees[key]).map(async (checkout) => {
    const { tree, head } = trees[checkout.key];
    const edits = await listUncommittedCode(workspace, checkout, { tree, head });
    const dirty = Object.fromEntries(edits.map(({ path, after }) => [path, after]));
    return [checkout.key, { tree, head, dirty: edits.length > MAX_DIRTY ? undefined : dirty }];
  });
  return Object.fromEntries(await Promise.all(entries));
}

/** Snapshots each checkout. It throws if git cannot read one, since its changes are unknown. */
export async function snapshotCheckouts(
  workspace: Workspace,
  checkouts: Checkout[],
): Promise<Trees> {
  const snapshots = await Promise.all(checkouts.map((each) => snapshotCheckout(workspace, each)));
  return Object.fromEntries(checkouts.map(({ key }, at) => [key, snapshots[at]]));
}

/** Like `snapshotCheckouts`, but skips an unreadable repo with a warning, unless it is `needed`. */
export async function snapshotAll(
  workspace: Workspace,
  checkouts: Checkout[],
  needed: string[],
): Promise<Trees> {
  const each = checkouts.map((checkout) => {
    const take = (): Promise<Trees> => snapshotCheckouts(workspace, [checkout]);
    return needed.includes(checkout.repo)
      ? take()
      : warnOnFailure(workspace.env, `Cannot snapshot ${checkout.repo}.`, take);
  });
  return Object.assign({}, ...await Promise.all(each));
}
