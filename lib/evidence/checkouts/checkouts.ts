// A checkout is a repo and the folder in which a plan works on it: the repo's own, a linked worktree
// of the person's, or a worktree that `plan:run` made.
import { join } from "@std/path/posix/join";
import { relative } from "@std/path/posix/relative";
import { resolve } from "@std/path/posix/resolve";
import { Failure, warnOnFailure } from "../../base/errors.ts";
import { below, isWithin, realTarget } from "../../base/paths.ts";
import { isFolder } from "../../base/read.ts";
import { editsBetween, type FileEdit } from "../../git/edits.ts";
import { commitAt } from "../../git/log.ts";
import { snapshotRepo } from "../../git/snapshot.ts";
import { storeOptions } from "../../git/store.ts";
import { findWorkTree, type WorkTree, workTreeAt } from "../../git/work_tree.ts";
import type { Snapshot, Trees } from "../../ledger/events.ts";
import { approvedFiles, isTracked } from "../../ledger/history.ts";
import { CODEMAP } from "../../markdown/note_files.ts";
import { commandFor } from "../../plans/state/advice.ts";
import { hasWorktree, type Plan, planRepos } from "../../plans/state/plan.ts";
import { worktreePath } from "../../plans/store/worktree_paths.ts";
import { INSTALL_FOLDER } from "../../workspace/data_folder.ts";
import { CONFIG_FILE, type Repo, RULES_FILE, type Workspace } from "../../workspace/workspace.ts";
import { outputsOf } from "./outputs.ts";

export interface Checkout {
  /** The name in the ledger: `REPO`, or `REPO@PATH` for a linked worktree. */
  key: string;
  repo: string;
  path: string;
  workTree: WorkTree;
  /** The repo's folder from the work tree's top. */
  folder: string;
}

const NOT_CODE = [
  CODEMAP,
  INSTALL_FOLDER,
  CONFIG_FILE,
  ".claude/worktrees",
  ".claude/settings.local.json",
];
/** What `init` puts in a workspace. The list is vaultgate's own, so no branch can add its files to it. */
export const INSTALLED_FILES: string[] = [
  INSTALL_FOLDER,
  CONFIG_FILE,
  RULES_FILE,
  ...["executor", "executor-light", "plan-critic", "reviewer"].map((name) =>
    `.claude/agents/${name}.md`
  ),
  ...["close-out", "task-done", "vaultgate-override", "wiki-update"].map((name) =>
    `.claude/commands/${name}.md`
  ),
  ...["ingest", "vault-memory"].map((name) => `.claude/skills/${name}/SKILL.md`),
];
/** Past this many uncommitted files, a snapshot does not list them. */
const MAX_DIRTY = 500;

/** A worktree's path from the workspace, since a shared vault must hold no absolute path. */
function fromWorkspace(root: string, folder: string): string {
  const path = relative(root, folder);
  return path.startsWith("../") ? path : `./${path}`;
}

/**
 * The workspace's repos, with those that the plan's steps create. A plan with worktrees of its own
 * has those, and sees none of the person's other repos.
 */
export function reposOf(workspace: Workspace, plan?: Plan): Repo[] {
  const { repos, root } = workspace;
  const added = plan?.newRepos.filter((name) => !repos.some((repo) => repo.name === name)) ?? [];
  const all = [...repos, ...added.map((name) => ({ name, path: realTarget(`${root}/${name}`) }))];
  if (!plan?.history.worktrees) return all;
  const own = plan.history.worktrees.repos;
  return all.flatMap(({ name, path }) => {
    if (hasWorktree(plan, name)) return { name, path: worktreePath(workspace, own[name].path) };
    return planRepos(plan).includes(name) ? { name, path } : [];
  });
}

/**
 * The checkouts of the workspace's git repos. A linked worktree of the person's is included if
 * the plan recorded it, or `roots` names it.
 */
export function checkoutsOf(workspace: Workspace, plan?: Plan, roots: string[] = []): Checkout[] {
  const top = workspace.root ?? "/";
  const recorded = plan?.history.linkedWorktrees ?? new Set();
  const folders = new Set([...recorded, ...roots].map((root) => resolve(top, root)));
  const worktrees = [...folders].flatMap((folder) => workTreeAt(folder) ?? []);
  // A worktree keeps the name that the ledger first had for it.
  const nameOf = ({ root }: WorkTree): string =>
    recorded.has(root) ? root : fromWorkspace(top, root);
  return reposOf(workspace, plan).flatMap(({ name, path }): Checkout[] => {
    const workTree = isFolder(path) ? findWorkTree(path) : undefined;
    if (!workTree) return [];
    const folder = below(workTree.root, path) ?? "";
    const checkout = { key: name, repo: name, path, workTree, folder };
    if (plan && hasWorktree(plan, name)) {
      return isWithin(workspace.worktrees, workTree.root) ? [checkout] : [];
    }
    const linked = worktrees.filter((each) =>
      each.commonDir === workTree.commonDir && each.root !== workTree.root
    );
    return [
      checkout,
      ...linked.map((each) => ({
        key: `${name}@${nameOf(each)}`,
        repo: name,
        path: resolve(each.root, folder),
        workTree: each,
        folder,
      })),
    ];
  });
}

/** The top of the work tree that the caller is in, for the `roots` of `checkoutsOf`. */
export function callersWorktree({ env, worktrees }: Workspace): string[] {
  const root = findWorkTree(env.cwd)?.root;
  return root && !isWithin(worktrees, root) ? [root] : [];
}

/** Of a repo's checkouts, the one that the ledger last records work in. The default is the repo's own. */
export function chooseWorkedCheckout({ history }: Plan, checkouts: Checkout[]): Checkout {
  const { repo } = checkouts[0];
  const key = history.workedIn.get(repo) ??
    approvedFiles(history).findLast((file) => file.repo === repo)?.checkout;
  return checkouts.find((each) => each.key === key) ?? checkouts[0];
}

/** The folder in which the plan's agents are to work on each repo. */
export function listWorkFolders(workspace: Workspace, plan: Plan): Repo[] {
  const byRepo = Map.groupBy(checkoutsOf(workspace, plan), ({ repo }) => repo);
  return reposOf(workspace, plan).map(({ name, path }) => {
    const checkouts = byRepo.get(name);
    return { name, path: checkouts ? chooseWorkedCheckout(plan, checkouts).path : path };
  });
}

/** The checkouts of the named repos only. */
export function checkoutsIn(
  workspace: Workspace,
  plan: Plan | undefined,
  repos: string[],
  roots?: string[],
): Checkout[] {
  return checkoutsOf(workspace, plan, roots).filter(({ repo }) => repos.includes(repo));
}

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

/** The paths in a checkout that are not its code, from the work tree's top. */
export function excludedPaths(
  { vault, repos, root }: Workspace,
  { repo, folder, path }: Checkout,
): string[] {
  const home = repos.find(({ name }) => name === repo)?.path ?? path;
  const installed = INSTALLED_FILES.map((each) => `${root}/${each}`);
  const inside = [vault, ...installed, ...repos.map((each) => each.path)]
    .flatMap((each) => below(home, each) || []);
  return [...new Set([...NOT_CODE, ...inside])].map((each) => join(folder, each));
}

/** Tells whether a path from the work tree's top is the checkout's code. */
export function codeFilter(workspace: Workspace, checkout: Checkout): (path: string) => boolean {
  const without = excludedPaths(workspace, checkout);
  return (path) =>
    (!checkout.folder || isWithin(checkout.folder, path)) &&
    !without.some((each) => isWithin(each, path));
}

/** A path from the work tree's top, as `repo:path`. */
export function fileName({ repo, folder }: Checkout, path: string): string {
  return `${repo}:${folder ? below(folder, path) : path}`;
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

/**
 * The checkouts for which the plan must still record a base, or `undefined` if no base is due. The
 * first base is due even when there are no checkouts.
 */
export function checkoutsWithoutBase(workspace: Workspace, plan: Plan): Checkout[] | undefined {
  const { history } = plan;
  const all = checkoutsOf(workspace, { ...plan, newRepos: [] }, callersWorktree(workspace));
  if (!isTracked(history)) return all;
  // A repo or worktree that appears during the plan's own work is reviewed whole.
  const added = all.filter(({ key, repo }) =>
    !history.start[key] && key === repo && !history.workedRepos.has(repo)
  );
  return added.length ? added : undefined;
}

/** The checkouts that share each work tree. A monorepo has several. */
export function groupByWorkTree(checkouts: Checkout[]): { workTree: WorkTree; repos: string[] }[] {
  return [...Map.groupBy(checkouts, ({ workTree }) => workTree.root).values()]
    .map((same) => ({ workTree: same[0].workTree, repos: same.map(({ repo }) => repo) }));
}
