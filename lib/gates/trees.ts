import { findCheckout } from "../git/checkout.ts";
import { snapshotRepo } from "../git/snapshot.ts";
import type { Trees } from "../plans/ledger.ts";
import { despiteAsync } from "../vault/failure.ts";
import type { Workspace } from "../vault/workspace.ts";

/** A snapshot of each named repo. One that is no git repo, or that git cannot read, is left out. */
export async function currentTrees(workspace: Workspace, names: string[]): Promise<Trees> {
  const { vault, repos, env } = workspace;
  const trees: Trees = {};
  for (const { name, path } of repos.filter((repo) => names.includes(repo.name))) {
    const checkout = findCheckout(path);
    if (!checkout) continue;
    const others = repos.filter((repo) => repo.path !== path).map((repo) => repo.path);
    await despiteAsync(env, `Cannot snapshot ${name}.`, async () => {
      trees[name] = await snapshotRepo(workspace, checkout, [vault, `${path}/.claude`, ...others]);
    });
  }
  return trees;
}
