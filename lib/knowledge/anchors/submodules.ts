// The repos inside a repo. Its own history holds only the commit that each of them is at.
import { resolve } from "@std/path/posix/resolve";
import { below, isWithin } from "../../base/paths.ts";
import { readText } from "../../base/read.ts";
import { normalized } from "../../base/text.ts";
import { type WorkTree, workTreeAt } from "../../git/work_tree.ts";
import { git, type GitOptions } from "../../git/run.ts";
import { parentFolders } from "./path_index.ts";
import type { Target } from "./locator.ts";

export interface Submodule {
  /** From the repo's top. */
  path: string;
  workTree: WorkTree;
  /** Each target that is in it or holds it, and that target as the submodule sees it. */
  targets: Map<Target, Target>;
}

/** The submodules that are checked out, in the folder `top` of `workTree`, and that `targets` reach. */
export function submodulesAt(top: string, workTree: WorkTree, targets: Target[]): Submodule[] {
  const config = readText(`${workTree.root}/.gitmodules`) ?? "";
  const listed = [...config.matchAll(/^[ \t]*path[ \t]*=(.+)$/gm)]
    .map(([, path]) => path.trim().replace(/^"|"$/g, ""))
    .flatMap((path) => below(top, resolve(workTree.root, path)) || []);
  const passed = targets.flatMap(({ path, found }) =>
    found ? [...parentFolders(path), ...found === "folder" && path ? [path] : []] : []
  );
  const present = [...new Set([...listed, ...passed])].flatMap((path) => {
    const inner = workTreeAt(`${top}/${path}`);
    return inner ? { path, workTree: inner } : [];
  });
  // A nested submodule is handled by the history of the outer one.
  return present.filter(({ path }) => !present.some((outer) => below(outer.path, path)))
    .map(({ path, workTree }) => {
      const name = normalized(path);
      const reached = targets.flatMap((target): [Target, Target][] => {
        const holds = target.folders && (!target.path || isWithin(target.path, name));
        const inner = holds ? "" : below(name, target.path) || undefined;
        return inner === undefined ? [] : [[target, { ...target, path: inner }]];
      });
      return { path, workTree, targets: new Map(reached) };
    }).filter(({ targets }) => targets.size);
}

/** The commit that each submodule was at in `commit`, by its path from `options.cwd`. */
export async function pinnedCommits(
  commit: string,
  submodules: Submodule[],
  options: GitOptions,
): Promise<Map<string, string>> {
  if (!submodules.length) return new Map();
  const paths = submodules.map(({ path }) => `:(literal)${path}`);
  const listed = await git(["ls-tree", "-z", commit, "--", ...paths], options);
  const entries = [...listed.matchAll(/160000 commit (\w+)\t([^\0]+)/g)];
  return new Map(entries.map(([, id, path]) => [path, id]));
}
