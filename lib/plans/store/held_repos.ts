// Finds the repos in which only a plan's executor may edit. The guard asks at each edit, so the
// answer is cached until one of the plan's files changes.
import { unlessFailed } from "../../base/errors.ts";
import { isString, listOf, objectWith } from "../../base/json.ts";
import { changeJson, recordReader } from "../../base/json_state.ts";
import { entryNames, statOf } from "../../base/read.ts";
import { sessionFolder } from "../../workspace/sessions.ts";
import { requireVault, type Workspace } from "../../workspace/workspace.ts";
import { planFolder } from "../notes/files.ts";

interface HeldRepos {
  repos: string[];
  damage?: string;
  /** Whether `plan:quick` made it, so that the session may go on editing. */
  quick?: boolean;
}

interface CachedRepos extends HeldRepos {
  stamps: string;
}

const readCache = recordReader(
  objectWith<CachedRepos>({ repos: listOf(isString), stamps: isString }),
);

async function readRepos(workspace: Workspace, id: string): Promise<HeldRepos> {
  const { loadState } = await import("./load.ts");
  const { isOpen } = await import("../state/state.ts");
  const state = await loadState(workspace, id);
  const { plan } = state;
  // A plan in worktrees of its own holds nothing in the person's checkout.
  if (!isOpen(state) || plan.history.worktrees) return { repos: [] };
  // If the plan does not say which repos it works in, all of them are protected.
  if (plan.damage || plan.master.problems.length || plan.steps.some(({ repos }) => !repos.length)) {
    return { repos: workspace.repos.map(({ name }) => name), damage: plan.damage };
  }
  const planned = plan.steps.flatMap(({ repos, listed }) => [...repos, ...listed.repos.known]);
  return { repos: [...new Set([...planned, ...plan.history.workedRepos])], quick: state.quick };
}

/**
 * Returns every repo that an open plan names or has worked in. `witnessed` is the caller's latest
 * run on the plan. It is part of the cache key, since a ledger that lacks it is damaged.
 */
export async function heldRepos(
  workspace: Workspace,
  session: string,
  id: string,
  witnessed: string | undefined,
): Promise<HeldRepos> {
  const folder = `${requireVault(workspace)}/${planFolder(id)}`;
  // The files are stamped before the plan is read, so that a write in between invalidates the
  // cache.
  const files = entryNames(folder).map((name) => {
    const info = statOf(`${folder}/${name}`);
    // Deno gives `ctime` in whole seconds, and `mtime` can be set back.
    return [name, info?.ino, info?.size, info?.mtime, info?.ctime];
  });
  const stamps = JSON.stringify([folder, files, witnessed, workspace.config]);
  const path = `${sessionFolder(workspace, session)}/repos.json`;
  const cached = readCache(path)[id];
  if (cached?.stamps === stamps) return cached;
  const held = await readRepos(workspace, id);
  // A failure to write the cache only makes the next edit slower.
  await unlessFailed(() => changeJson(path, readCache, (all) => all[id] = { ...held, stamps }, 2));
  return held;
}
