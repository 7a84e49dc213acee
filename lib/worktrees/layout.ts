// Where a plan's worktrees are. Each set of them has a folder, in which the repos are placed as they
// are in the workspace: FEATURE/TASK/main for the plan's own, and FEATURE/TASK/STEP for a step's.
import { join } from "@std/path/posix/join";
import { Failure } from "../base/errors.ts";
import { ancestors, below, isWithin, lastName, parentOf } from "../base/paths.ts";
import { checkoutsOf } from "../evidence/checkouts/checkouts.ts";
import type { GitOptions } from "../git/run.ts";
import type { WorkTree } from "../git/work_tree.ts";
import type { Worktrees } from "../ledger/events.ts";
import type { Plan } from "../plans/state/plan.ts";
import { worktreePath } from "../plans/store/worktree_paths.ts";
import { CONFIG_FILE, type Workspace } from "../workspace/workspace.ts";

export const MAIN = "main";
/** The folder beside the sets that holds facts about them. */
export const MARKERS = ".markers";

/** One git worktree. The repos of a monorepo share it. */
export interface OwnWorktree {
  root: string;
  /** The person's checkout of the same git repo. */
  host: WorkTree;
  repos: string[];
  branch: string;
  /** Whether it has the branch checked out. Any other is at a commit, with a detached HEAD. */
  isMain: boolean;
  /** The folder that it shares with the other worktrees of its set. */
  folder: string;
  /** The options that run git in it, and in the person's checkout. */
  options: GitOptions;
  hostOptions: GitOptions;
}

/** Places a worktree for each of the person's work trees in `branches`, in the set `name`. */
export function layOutWorktrees(
  workspace: Workspace,
  plan: string,
  name: string,
  branches: Map<string, string>,
): Worktrees {
  const hosts = checkoutsOf(workspace);
  // A repo may be outside the workspace, or the workspace inside a repo.
  const common = [...ancestors(workspace.root!)].find((folder) =>
    hosts.every(({ workTree }) => isWithin(folder, workTree.root))
  )!;
  const place = (path: string): string => join(plan, name, below(common, path)!);
  const repos: Worktrees["repos"] = {};
  for (const { repo, path, workTree: { root } } of hosts) {
    const branch = branches.get(root);
    if (branch) repos[repo] = { path: place(path), root: place(root), branch };
  }
  return { top: place(workspace.root!), repos };
}

/** The plan as it would be with other worktrees. */
export function withWorktrees(plan: Plan, worktrees: Worktrees): Plan {
  return { ...plan, history: { ...plan.history, worktrees } };
}

/** The folder of the set that a recorded path is in. */
export function folderOfSet(workspace: Workspace, recorded: string): string {
  return worktreePath(workspace, recorded.split("/").slice(0, 3).join("/"));
}

/** The worktrees that hold the repos, the outermost first. They need not exist yet. */
export function listOwnWorktrees(
  workspace: Workspace,
  worktrees: Worktrees | undefined,
  repos?: string[],
): OwnWorktree[] {
  const { env } = workspace;
  const hosts = checkoutsOf(workspace);
  const byRoot = Map.groupBy(Object.entries(worktrees?.repos ?? {}), ([, { root }]) => root);
  const all = [...byRoot].flatMap(([recorded, sharing]) => {
    const [[first, { branch }]] = sharing;
    const names = sharing.map(([name]) => name);
    if (repos && !names.some((name) => repos.includes(name))) return [];
    const host = hosts.find(({ repo }) => names.includes(repo))?.workTree;
    if (!host) {
      throw new Failure(
        `Cannot find the git repo of ${first}. Bring it back, or correct "repos" in ${CONFIG_FILE}.`,
      );
    }
    const root = worktreePath(workspace, recorded);
    const folder = folderOfSet(workspace, recorded);
    const isMain = lastName(folder) === MAIN;
    const options = { cwd: root, env };
    const hostOptions = { cwd: host.root, env };
    return { root, host, repos: names, branch, isMain, folder, options, hostOptions };
  });
  return all.sort((a, b) => a.root.length - b.root.length);
}

/** A file beside the worktree's set, which holds one fact about the worktree. */
export function markerOf({ root, folder }: OwnWorktree, fact: string): string {
  const name = encodeURIComponent(below(parentOf(folder), root)!);
  return `${parentOf(folder)}/${MARKERS}/${name}.${fact}`;
}

/** The worktrees that the plan's steps have had, and then the plan's own, the innermost first. */
export function listAllWorktrees(workspace: Workspace, { history }: Plan): OwnWorktree[] {
  const ofSteps = history.entries.flatMap((entry) =>
    entry.kind === "checkout" && entry.note ? entry : []
  );
  return [...ofSteps, history].flatMap(({ worktrees }) =>
    listOwnWorktrees(workspace, worktrees).reverse()
  );
}

/** The client's files in a workspace's top, of which a plan's agents get copies. */
export const CLIENT_FILES: string[] = [
  ".claude",
  ".mcp.json",
  "AGENTS.md",
  "CLAUDE.md",
  "CLAUDE.local.md",
];
