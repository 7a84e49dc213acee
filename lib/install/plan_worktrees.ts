// The work that is left in a workspace's worktrees folder.
import { join } from "@std/path/posix/join";
import { entryNames, folderNames, statOf } from "../base/read.ts";
import { MARKERS } from "../worktrees/layout.ts";

export interface PlanWorktrees {
  plan: string;
  /** The top of each worktree, or the plan's folder if none is whole. */
  paths: string[];
}

/** A repo may be this far below a plan's folder. The limit keeps the search out of stray folders. */
const DEPTH = 6;

function findTops(folder: string, depth: number): string[] {
  if (statOf(join(folder, ".git"))) return [folder];
  if (!depth) return [];
  return folderNames(folder).flatMap((name) => findTops(join(folder, name), depth - 1));
}

/** Lists the worktrees on disk, whatever the plans and git have recorded. */
export function listPlanWorktrees(worktrees: string): PlanWorktrees[] {
  const plans = folderNames(worktrees).flatMap((feature) =>
    folderNames(join(worktrees, feature)).map((name) => `${feature}/${name}`)
  );
  const holdsFiles = (plan: string): boolean =>
    entryNames(join(worktrees, plan)).some((name) => name !== MARKERS);
  return plans.filter(holdsFiles).map((plan) => {
    const tops = findTops(join(worktrees, plan), DEPTH);
    return { plan, paths: tops.length ? tops : [join(worktrees, plan)] };
  });
}
