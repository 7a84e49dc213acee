// Decides where a check runs, and which code its result counts for.
import { resolve } from "@std/path/posix/resolve";
import { below, findInnermost, realTarget } from "../../base/paths.ts";
import { isFolder } from "../../base/read.ts";
import type { Trees } from "../../ledger/events.ts";
import { noteHistory } from "../../ledger/history.ts";
import { hasWorktree, type Plan, type Step } from "../../plans/state/plan.ts";
import { topOf } from "../../plans/store/worktree_paths.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Checkout, checkoutsIn, reposOf } from "../checkouts/checkouts.ts";
import { splitCd } from "./command.ts";
import type { WantedCheck } from "./wanted.ts";

/** A checkout of a repo, or a repo's folder that git does not know, which has no `checkout`. */
export interface CheckTarget {
  repo: string;
  path: string;
  checkout?: Checkout;
}

/** One run of a check. */
export interface CheckTask {
  command: string;
  /** What the shell is given in `folder`. */
  script: string;
  folder: string;
  /** The targets that the result counts for. */
  places: CheckTarget[];
  /** Set for a set-up command, in which a pipeline such as `yes | installer` is judged by its end. */
  isSetUp?: boolean;
}

/** The targets in the repos. `worktrees` adds linked worktrees that the ledger does not name yet. */
export function listCheckTargets(
  workspace: Workspace,
  plan: Plan,
  repos: string[],
  worktrees: string[],
): CheckTarget[] {
  const checkouts = checkoutsIn(workspace, plan, repos, worktrees);
  return repos.flatMap((repo): CheckTarget[] => {
    const own = checkouts.filter((checkout) => checkout.repo === repo);
    if (own.length) return own.map((checkout) => ({ repo, path: checkout.path, checkout }));
    const folder = reposOf(workspace, plan).find(({ name }) => name === repo);
    return folder ? [{ repo, path: folder.path }] : [];
  });
}

/** Keeps each repo's checkouts that have the work, since a run in another does not test it. */
export function targetsWithWork(
  { env }: Workspace,
  plan: Plan,
  step: Step | undefined,
  targets: CheckTarget[],
  now: Trees,
): CheckTarget[] {
  const dispatches = step ? noteHistory(plan.history, step.key).dispatches : [];
  const start = dispatches.find(({ role }) => role === "executor")?.trees ?? plan.history.start;
  return [...Map.groupBy(targets, ({ repo }) => repo).values()].flatMap((own) => {
    const known = own.filter(({ checkout }) => checkout && now[checkout.key]);
    const changed = known.filter(({ checkout }) =>
      checkout && now[checkout.key].tree !== start[checkout.key]?.tree
    );
    return changed.length ? changed : [findInnermost(known, env.cwd) ?? own[0]];
  });
}

/** Leads a check's absolute paths from the person's checkout to the plan's worktrees, which have the code to test. */
function redirectPaths(workspace: Workspace, plan: Plan, script: string): string {
  const folders = new Map<string, string>();
  for (const { name, path } of reposOf(workspace, plan)) {
    const home = workspace.repos.find((repo) => repo.name === name)?.path;
    if (hasWorktree(plan, name)) folders.set(home ?? path, path);
  }
  if (!folders.size) return script;
  const paths = [...folders.keys()].sort((a, b) => b.length - a.length).map(RegExp.escape);
  const pattern = new RegExp(`(?<![\\w./-])(?:${paths.join("|")})(?![\\w.-])`, "g");
  return script.replace(pattern, (path) => folders.get(path)!);
}

/** The repo that a check's opening `cd DIR &&` leads into, and the folder from that repo's top. */
function findRepoOf(
  { root, repos }: Workspace,
  dir: string,
  targets: CheckTarget[],
): { repo: string; folder: string } | undefined {
  const path = realTarget(resolve(root!, dir));
  const home = findInnermost(repos, path);
  const readings = [
    ...home ? [{ repo: home.name, folder: below(home.path, path)! }] : [],
    // DIR is taken from the workspace, or else from a repo.
    ...isFolder(path) ? [] : targets.map(({ repo }) => ({ repo, folder: dir })),
  ];
  return readings.find(({ repo, folder }) =>
    targets.some((target) => target.repo === repo && isFolder(resolve(target.path, folder)))
  );
}

/** The tasks that run a check on its targets among `all`, for a caller in the folder `cwd`. */
export function tasksOf(
  workspace: Workspace,
  plan: Plan,
  { command, repos, own }: WantedCheck,
  all: CheckTarget[],
  cwd: string,
): CheckTask[] {
  const targets = all.filter(({ repo }) => repos.includes(repo));
  const { dir, rest } = splitCd(command);
  if (!own || !dir) {
    const script = redirectPaths(workspace, plan, command);
    // A repo may hold another repo, or a worktree of its own.
    const around = findInnermost([...workspace.repos, ...all], cwd)?.path;
    return targets.map((target) => {
      const folder = own && around === target.path ? cwd : target.path;
      return { command, script, folder, places: [target] };
    });
  }
  // A check that opens with `cd` runs once for all repos, in each checkout of the repo that it names.
  const task = { command, script: redirectPaths(workspace, plan, rest) };
  const home = findRepoOf(workspace, dir, targets);
  if (!home) {
    return [{ ...task, folder: realTarget(resolve(topOf(workspace, plan), dir)), places: targets }];
  }
  const others = targets.filter(({ repo }) => repo !== home.repo);
  return targets.filter(({ repo }) => repo === home.repo).map((target) => {
    const folder = realTarget(resolve(target.path, home.folder));
    return { ...task, folder, places: [target, ...others] };
  });
}
