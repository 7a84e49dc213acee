// The places where a plan's code is: each configured repo, and each linked worktree that was used.
import { join } from "@std/path/posix/join";
import { relative } from "@std/path/posix/relative";
import { resolve } from "@std/path/posix/resolve";
import { Failure, warnOnFailure } from "../../base/errors.ts";
import { below, isWithin, realTarget } from "../../base/paths.ts";
import { isFolder } from "../../base/read.ts";
import { findWorkTree, type WorkTree, workTreeAt } from "../../git/work_tree.ts";
import { editsBetween, emptyTree } from "../../git/edits.ts";
import { commitAt } from "../../git/log.ts";
import { snapshotRepo } from "../../git/snapshot.ts";
import { storeOptions } from "../../git/store.ts";
import { CODEMAP } from "../../markdown/note_files.ts";
import { type LedgerEvent, type Snapshot, type Trees, worktreeIn } from "../../ledger/events.ts";
import { type Plan, workedRepos } from "../../plans/state/plan.ts";
import { readManifest } from "../../workspace/manifest.ts";
import { CONFIG_FILE, INSTALL_FOLDER, type Workspace } from "../../workspace/workspace.ts";
import { planRepos, startingTrees } from "../coverage/baseline.ts";
import { outputsOf } from "./outputs.ts";

export interface Checkout {
  /** Its name in the ledger: the repo's, followed for a worktree by `@` and its path from the workspace. */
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
/** Past this many uncommitted files, a snapshot does not list them. */
const MAX_DIRTY = 500;

/** A worktree as a key names it. A shared vault holds no absolute path. */
function fromWorkspace(root: string, folder: string): string {
  const path = relative(root, folder);
  return path.startsWith("../") ? path : `./${path}`;
}

/** The configured repos that git knows, and their worktrees that the ledger, the caller or `roots` name. */
export function checkoutsOf(
  { repos, env, root: top }: Workspace,
  ledger: LedgerEvent[],
  roots: string[] = [],
): Checkout[] {
  const recorded = ledger.flatMap((entry) => "trees" in entry ? Object.keys(entry.trees ?? {}) : [])
    .flatMap((key) => worktreeIn(key) ?? []);
  const worktrees = [...new Set([...recorded, ...roots, findWorkTree(env.cwd)?.root])].map((root) =>
    root && workTreeAt(resolve(top!, root))
  );
  // A version 1 ledger goes on with the absolute paths that it has.
  const pathOf = ({ root }: WorkTree): string =>
    recorded.includes(root) ? root : fromWorkspace(top!, root);
  return repos.flatMap(({ name, path }): Checkout[] => {
    const workTree = isFolder(path) ? findWorkTree(path) : undefined;
    if (!workTree) return [];
    const folder = below(workTree.root, path)!;
    const twins = worktrees.flatMap((each) =>
      each && each.commonDir === workTree.commonDir && each.root !== workTree.root ? each : []
    );
    return [
      { key: name, repo: name, path, workTree, folder },
      ...twins.map((twin) => ({
        key: `${name}@${pathOf(twin)}`,
        repo: name,
        path: resolve(twin.root, folder),
        workTree: twin,
        folder,
      })),
    ];
  });
}

/** The checkouts of the named repos only. */
export function checkoutsIn(
  workspace: Workspace,
  ledger: LedgerEvent[],
  repos: string[],
  roots?: string[],
): Checkout[] {
  return checkoutsOf(workspace, ledger, roots).filter(({ repo }) => repos.includes(repo));
}

/** The workspace with the repos that the plan's steps create. */
export function withNewRepos(
  workspace: Workspace,
  { newRepos }: Pick<Plan, "newRepos">,
): Workspace {
  const added = newRepos.filter((name) => !workspace.repos.some((repo) => repo.name === name))
    .map((name) => ({ name, path: realTarget(`${workspace.root}/${name}`) }));
  return { ...workspace, repos: [...workspace.repos, ...added] };
}

/** The checkouts of a plan's repos. One that has gone is an error, since no gate could tell what changed there. */
export function planCheckouts(
  workspace: Workspace,
  plan: Plan,
  repos = planRepos(plan),
): Checkout[] {
  const all = withNewRepos(workspace, plan);
  const checkouts = checkoutsIn(all, plan.ledger, repos);
  for (const name of repos.filter((each) => !checkouts.some(({ key }) => key === each))) {
    const path = all.repos.find((repo) => repo.name === name)?.path;
    const wasRepo = plan.ledger.some((entry) => "trees" in entry && entry.trees?.[name]);
    if (!wasRepo && path && (isFolder(path) || plan.newRepos.includes(name))) continue;
    throw new Failure(
      `Cannot tell what changed in ${name}: ${
        path ? `no git repo is at "${path}"` : "the config does not list it"
      }. ` +
        `Bring it back, or have the user correct "repos" in ${CONFIG_FILE}.`,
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
  const templates = below(home, root!) === undefined
    ? []
    : Object.keys(readManifest(root!)?.templates ?? {});
  const installed = [
    INSTALL_FOLDER,
    CONFIG_FILE,
    ...templates.filter((each) => each.startsWith(".claude/")),
  ];
  const inside = [
    vault,
    ...installed.map((each) => `${root}/${each}`),
    ...repos.map((each) => each.path),
  ]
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

async function snapshotCheckout(workspace: Workspace, checkout: Checkout): Promise<Snapshot> {
  const [{ env }, { workTree }] = [workspace, checkout];
  const [tree, head] = await Promise.all([
    snapshotRepo(workspace, workTree, {
      always: excludedPaths(workspace, checkout),
      untracked: outputsOf(workspace, workTree.root),
    }),
    commitAt("HEAD", { cwd: workTree.root, env }),
  ]);
  return { tree, head };
}

/** The snapshots of those checkouts with their uncommitted files listed, so that they outlast the store. */
export async function withDirtyFiles(
  workspace: Workspace,
  checkouts: Checkout[],
  trees: Trees,
): Promise<Trees> {
  const entries = checkouts.filter(({ key }) => trees[key]).map(async (checkout) => {
    const { tree, head } = trees[checkout.key];
    const [options, isCode] = [
      await storeOptions(workspace, checkout.workTree),
      codeFilter(workspace, checkout),
    ];
    const edits = (await editsBetween(head ?? await emptyTree(options), tree, options)).filter((
      { path },
    ) => isCode(path));
    const dirty = edits.length > MAX_DIRTY
      ? undefined
      : Object.fromEntries(edits.map(({ path, after }) => [path, after]));
    return [checkout.key, { tree, head, dirty }];
  });
  return Object.fromEntries(await Promise.all(entries));
}

/** Each checkout as it is now. A repo that git cannot read is an error, since no gate could tell what changed. */
export async function snapshotCheckouts(
  workspace: Workspace,
  checkouts: Checkout[],
): Promise<Trees> {
  return Object.fromEntries(
    await Promise.all(
      checkouts.map(async (
        checkout,
      ) => [checkout.key, await snapshotCheckout(workspace, checkout)]),
    ),
  );
}

/** The same, but a checkout outside `needed` that git cannot read is left out, with a warning. */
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

/** The checkouts that the plan needs a base of, if it needs one. Its first base may have no checkout. */
export function checkoutsWithoutBase(workspace: Workspace, plan: Plan): Checkout[] | undefined {
  const all = checkoutsOf(workspace, plan.ledger);
  if (!plan.ledger.some(({ kind }) => kind === "base" || kind === "dispatch")) return all;
  // A repo or worktree that appears during the plan's own work is reviewed whole.
  const known = startingTrees(plan.ledger);
  const checkouts = all.filter(({ key, repo }) =>
    !known[key] && key === repo && !workedRepos(plan).includes(repo)
  );
  return checkouts.length ? checkouts : undefined;
}
