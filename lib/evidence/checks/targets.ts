// Where a check runs, and whose code its result speaks for.
import { resolve } from "@std/path/posix/resolve";
import { below, isWithin, realTarget } from "../../base/paths.ts";
import { isFolder } from "../../base/read.ts";
import type { Trees } from "../../ledger/events.ts";
import { noteHistory } from "../../ledger/history.ts";
import type { Plan, Step } from "../../plans/state/plan.ts";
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
  places: CheckTarget[];
}

/** Each place of the repos. `worktrees` adds some that the ledger does not name yet. */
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
    return reposOf(workspace, plan).filter(({ name }) => name === repo).map(({ path }) => ({
      repo,
      path,
    }));
  });
}

/** The innermost of the places that holds the folder. */
export function findInnermost<T extends { path: string }>(
  places: T[],
  folder: string,
): T | undefined {
  return places.filter(({ path }) => isWithin(path, folder))
    .sort((a, b) => b.path.length - a.path.length)[0];
}

/** Of a repo's checkouts, those with the work in them, since a run in another does not test it. */
export function targetsWithWork(
  { env }: Workspace,
  plan: Plan,
  step: Step | undefined,
  places: CheckTarget[],
  now: Trees,
): CheckTarget[] {
  const start = (step &&
    noteHistory(plan.history, step.key).dispatches.find(({ role }) => role === "executor")
      ?.trees) ??
    plan.history.start;
  return [...Map.groupBy(places, ({ repo }) => repo).values()].flatMap((own) => {
    const known = own.filter(({ checkout }) => checkout && now[checkout.key]);
    const changed = known.filter(({ checkout }) =>
      now[checkout!.key].tree !== start[checkout!.key]?.tree
    );
    return changed.length ? changed : [findInnermost(known, env.cwd) ?? own[0]];
  });
}

/** The runs of a check that opens with `cd DIR &&`: one, unless DIR's repo has several places. */
function movedTasks(workspace: Workspace, command: string, places: CheckTarget[]): CheckTask[] {
  const { dir, rest: script } = splitCd(command);
  const tasksFor = (
    repo: string | undefined,
    folderIn: (place: CheckTarget) => string,
  ): CheckTask[] =>
    places.filter((place) => place.repo === repo).map((place) => ({
      command,
      script,
      folder: realTarget(folderIn(place)),
      places: [place, ...places.filter((other) => other.repo !== repo)],
    }));
  const folder = realTarget(resolve(workspace.root!, dir!));
  const home = findInnermost(workspace.repos, folder);
  const inHome = tasksFor(home?.name, ({ path }) => resolve(path, below(home!.path, folder)!));
  if (inHome.some((task) => isFolder(task.folder))) return inHome;
  const holder = isFolder(folder)
    ? undefined
    : places.find(({ path }) => isFolder(resolve(path, dir!)));
  return holder
    ? tasksFor(holder.repo, ({ path }) => resolve(path, dir!))
    : [{ command, script, folder, places }];
}

/** The runs that a check needs at `all`, for a caller in the folder `cwd`. */
export function tasksOf(
  workspace: Workspace,
  { command, repos, own }: WantedCheck,
  all: CheckTarget[],
  cwd: string,
): CheckTask[] {
  const places = all.filter(({ repo }) => repos.includes(repo));
  if (own && splitCd(command).dir) return movedTasks(workspace, command, places);
  // A repo may hold another repo, or a worktree of its own.
  const around = findInnermost([...workspace.repos, ...all], cwd)?.path;
  return places.map((place) => (
    {
      command,
      script: command,
      folder: own && around === place.path ? cwd : place.path,
      places: [place],
    }
  ));
}
