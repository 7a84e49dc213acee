// A checkout is a repo and the folder in which a plan works on it: the repo's own, a linked worktree
// of the person's, or a worktree that `plan:run` made.
import { relative } from "@std/path/posix/relative";
import { resolve } from "@std/path/posix/resolve";
import { below, CODEMAP, isWithin, realTarget } from "../../base/paths.ts";
import { isFolder } from "../../base/read.ts";
import { findWorkTree, type WorkTree, workTreeAt } from "../../git/work_tree.ts";
import { approvedFiles, isTracked } from "../../ledger/history.ts";
import { hasWorktree, type Plan, planRepos } from "../../plans/state/plan.ts";
import { worktreePath } from "../../plans/store/worktree_paths.ts";
import { INSTALL_FOLDER } from "../../workspace/data_folder.ts";
import { CONFIG_FILE, type Repo, RULES_FILE, type Workspace } from "../../workspace/workspace.ts";
import { readEditLog } from "./edit_log.ts";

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

/** The paths in a checkout that are not its code, from the work tree's top. */
export function excludedPaths(
  { vault, repos, root }: Workspace,
  { repo, folder, path }: Checkout,
): string[] {
  const home = repos.find(({ name }) => name === repo)?.path ?? path;
  const installed = INSTALLED_FILES.map((each) => `${root}/${each}`);
  const inside = [vault, ...installed, ...repos.map((each) => each.path)]
    .flatMap((each) => below(home, each) || []);
  return [...new Set([...NOT_CODE, ...inside])].map((each) => folder ? `${folder}/${each}` : each);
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

/** The sessions that have dispatched on the plan, and the caller's. */
export function sessionsOf({ env }: Workspace, { history }: Plan): string[] {
  const dispatched = history.dispatches.map(({ session }) => session);
  return [...new Set([...dispatched, ...env.session ? [env.session] : []])];
}

/** The files in a checkout that the sessions' edit tools wrote, from the work tree's top. */
export function listEditedFiles(
  workspace: Workspace,
  sessions: string[],
  checkout: Checkout,
): string[] {
  const logged = sessions.flatMap((id) => Object.entries(readEditLog(workspace, id)));
  const paths = logged.flatMap(([path, head]) =>
    head !== null && below(checkout.workTree.root, path) || []
  );
  return [...new Set(paths)].filter(codeFilter(workspace, checkout));
}
