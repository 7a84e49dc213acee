// The work that is left in a workspace's worktrees folder.
import { join } from "@std/path/posix/join";
import { entryNames, folderNames, statOf } from "../base/read.ts";
import { MARKERS } from "../worktrees/layout.ts";

/** A repo may be this far below a plan's folder. The limit keeps the search out of stray folders. */
const DEPTH = 6;

function findTops(folder: string, depth: number): string[] {
  if (statOf(join(folder, ".git"))) return [folder];
  if (!depth) return [];
  return folderNames(folder).flatMap((name) => findTops(join(folder, name), depth - 1));
}

/**
 * Lists the worktrees on disk, whatever the plans and git have recorded. A plan's folder that holds
 * files and no whole worktree is listed itself.
 */
export function listPlanWorktrees(worktrees: string): { plan: string; path: string }[] {
  const plans = folderNames(worktrees).flatMap((feature) =>
    folderNames(join(worktrees, feature)).map((name) => `${feature}/${name}`)
  );
  return plans.flatMap((plan) => {
    const folder = join(worktrees, plan);
    if (entryNames(folder).every((name) => name === MARKERS)) return [];
    const tops = findTops(folder, DEPTH);
    return (tops.length ? tops : [folder]).map((path) => ({ plan, path }));
  });
}
