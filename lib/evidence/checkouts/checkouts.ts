// The places where a plan's code is: each configured repo, and each linked worktree that was used.
import { join } from "@std/path/posix/join";
import { relative } from "@std/path/posix/relative";
import { resolve } from "@std/path/posix/resolve";
import { Failure, warnOnFailure } from "../../base/errors.ts";
import { below, isWithin, realTarget } from "../../base/paths.ts";
import { isFolder } from "../../base/read.ts";
import { type Checkout, checkoutAt, findCheckout } from "../../git/work_tree.ts";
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

export interface Site {
  /** Its name in the ledger: the repo's, followed for a worktree by `@` and its path from the workspace. */
  key: string;
  repo: string;
  path: string;
  checkout: Checkout;
  /** The repo's folder from the checkout's top. */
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
export function sitesOf(
  { repos, env, root: top }: Workspace,
  ledger: LedgerEvent[],
  roots: string[] = [],
): Site[] {
  const recorded = ledger.flatMap((entry) => "trees" in entry ? Object.keys(entry.trees ?? {}) : [])
    .flatMap((key) => worktreeIn(key) ?? []);
  const worktrees = [...new Set([...recorded, ...roots, findCheckout(env.cwd)?.root])].map((root) =>
    root && checkoutAt(resolve(top!, root))
  );
  // A version 1 ledger goes on with the absolute paths that it has.
  const pathOf = ({ root }: Checkout): string =>
    recorded.includes(root) ? root : fromWorkspace(top!, root);
  return repos.flatMap(({ name, path }): Site[] => {
    const checkout = isFolder(path) ? findCheckout(path) : undefined;
    if (!checkout) return [];
    const folder = below(checkout.root, path)!;
    const twins = worktrees.flatMap((each) =>
      each && each.commonDir === checkout.commonDir && each.root !== checkout.root ? each : []
    );
    return [
      { key: name, repo: name, path, checkout, folder },
      ...twins.map((twin) => ({
        key: `${name}@${pathOf(twin)}`,
        repo: name,
        path: resolve(twin.root, folder),
        checkout: twin,
        folder,
      })),
    ];
  });
}

/** The sites of the named repos only. */
export function sitesIn(
  workspace: Workspace,
  ledger: LedgerEvent[],
  repos: string[],
  roots?: string[],
): Site[] {
  return sitesOf(workspace, ledger, roots).filter(({ repo }) => repos.includes(repo));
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

/** The sites of a plan's repos. One that has gone is an error, since no gate could tell what changed there. */
export function planSites(workspace: Workspace, plan: Plan, repos = planRepos(plan)): Site[] {
  const all = withNewRepos(workspace, plan);
  const sites = sitesIn(all, plan.ledger, repos);
  for (const name of repos.filter((each) => !sites.some(({ key }) => key === each))) {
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
  return sites;
}

export function planTrees(workspace: Workspace, plan: Plan, repos?: string[]): Promise<Trees> {
  return snapshotSites(workspace, planSites(workspace, plan, repos));
}

/** The paths in a site that are not its code, from the checkout's top. */
export function leftOut({ vault, repos, root }: Workspace, { repo, folder, path }: Site): string[] {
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

/** Tells whether a path from the checkout's top is the site's code. */
export function codeFilter(workspace: Workspace, site: Site): (path: string) => boolean {
  const without = leftOut(workspace, site);
  return (path) =>
    (!site.folder || isWithin(site.folder, path)) && !without.some((each) => isWithin(each, path));
}

/** A path from the checkout's top, as `repo:path`. */
export function fileName({ repo, folder }: Site, path: string): string {
  return `${repo}:${folder ? below(folder, path) : path}`;
}

async function snapshotSite(workspace: Workspace, site: Site): Promise<Snapshot> {
  const [{ env }, { checkout }] = [workspace, site];
  const [tree, head] = await Promise.all([
    snapshotRepo(workspace, checkout, {
      always: leftOut(workspace, site),
      untracked: outputsOf(workspace, checkout.root),
    }),
    commitAt("HEAD", { cwd: checkout.root, env }),
  ]);
  return { tree, head };
}

/** The snapshots of those sites with their uncommitted files listed, so that they outlast the store. */
export async function lasting(workspace: Workspace, sites: Site[], trees: Trees): Promise<Trees> {
  const entries = sites.filter(({ key }) => trees[key]).map(async (site) => {
    const { tree, head } = trees[site.key];
    const [options, isCode] = [
      await storeOptions(workspace, site.checkout),
      codeFilter(workspace, site),
    ];
    const edits = (await editsBetween(head ?? await emptyTree(options), tree, options)).filter((
      { path },
    ) => isCode(path));
    const dirty = edits.length > MAX_DIRTY
      ? undefined
      : Object.fromEntries(edits.map(({ path, after }) => [path, after]));
    return [site.key, { tree, head, dirty }];
  });
  return Object.fromEntries(await Promise.all(entries));
}

/** Each site as it is now. A repo that git cannot read is an error, since no gate could tell what changed. */
export async function snapshotSites(workspace: Workspace, sites: Site[]): Promise<Trees> {
  return Object.fromEntries(
    await Promise.all(sites.map(async (site) => [site.key, await snapshotSite(workspace, site)])),
  );
}

/** The same, but a site outside `needed` that git cannot read is left out, with a warning. */
export async function snapshotAll(
  workspace: Workspace,
  sites: Site[],
  needed: string[],
): Promise<Trees> {
  const each = sites.map((site) => {
    const take = (): Promise<Trees> => snapshotSites(workspace, [site]);
    return needed.includes(site.repo)
      ? take()
      : warnOnFailure(workspace.env, `Cannot snapshot ${site.repo}.`, take);
  });
  return Object.assign({}, ...await Promise.all(each));
}

/** The sites that the plan needs a base of, if it needs one. Its first base may have no site. */
export function baselessSites(workspace: Workspace, plan: Plan): Site[] | undefined {
  const all = sitesOf(workspace, plan.ledger);
  if (!plan.ledger.some(({ kind }) => kind === "base" || kind === "dispatch")) return all;
  // A repo or worktree that appears during the plan's own work is reviewed whole.
  const known = startingTrees(plan.ledger);
  const sites = all.filter(({ key, repo }) =>
    !known[key] && key === repo && !workedRepos(plan).includes(repo)
  );
  return sites.length ? sites : undefined;
}
