// The places where a plan's code is: each configured repo, and each linked worktree that was used.
import { resolve } from "@std/path/posix/resolve";
import { warnOnFailure } from "../base/errors.ts";
import { below } from "../base/paths.ts";
import { isFolder } from "../base/read.ts";
import { type Checkout, checkoutAt, findCheckout } from "../git/checkout.ts";
import { commitAt } from "../git/log.ts";
import { snapshotRepo } from "../git/snapshot.ts";
import { CODEMAP } from "../markdown/note_files.ts";
import { type LedgerEvent, type Snapshot, type Trees, worktreeIn } from "../plans/ledger.ts";
import { INSTALL_FOLDER, type Workspace } from "../workspace/workspace.ts";

export interface Site {
  /** Its name in the ledger: the repo's, followed for a worktree by `@` and its path. */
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
  ".claude/worktrees",
  ".claude/settings.json",
  ".claude/settings.local.json",
];

/** The configured repos that git knows, and their worktrees that the ledger, the caller or `roots` name. */
export function sitesOf(
  { repos, env }: Workspace,
  ledger: LedgerEvent[],
  roots: string[] = [],
): Site[] {
  const recorded = ledger.flatMap((entry) => "trees" in entry ? Object.keys(entry.trees ?? {}) : [])
    .flatMap((key) => worktreeIn(key) ?? []);
  const worktrees = [...new Set([...recorded, ...roots, findCheckout(env.cwd)?.root])].map((root) =>
    root && checkoutAt(root)
  );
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
        key: `${name}@${twin.root}`,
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

/** The paths in a site that are not its code. */
export function leftOut({ vault, repos, root }: Workspace, { repo, path }: Site): string[] {
  const home = repos.find(({ name }) => name === repo)!.path;
  const inside = [vault, `${root}/.claude`, ...repos.map((each) => each.path)].flatMap((each) =>
    below(home, each) || []
  );
  return [...NOT_CODE, ...inside].map((each) => `${path}/${each}`);
}

async function snapshotSite(workspace: Workspace, site: Site): Promise<Snapshot> {
  const [{ env }, { checkout }] = [workspace, site];
  const [tree, head] = await Promise.all([
    snapshotRepo(workspace, checkout, leftOut(workspace, site)),
    commitAt("HEAD", { cwd: checkout.root, env }),
  ]);
  return { tree, head };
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
