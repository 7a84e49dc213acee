// Which git work tree a path is in, read from the files so that no process is started.
import { resolve } from "@std/path/posix/resolve";
import type { Environment } from "../base/environment.ts";
import { ancestors, realTarget } from "../base/paths.ts";
import { folderNames, readText, statOf } from "../base/read.ts";

export interface WorkTree {
  /** The top of the work tree. */
  root: string;
  /** The folder with this work tree's index and HEAD. */
  gitDir: string;
  /** The folder that a repo and all its linked worktrees share. */
  commonDir: string;
}

/** The work tree whose top is exactly `root`. */
export function workTreeAt(root: string): WorkTree | undefined {
  const marker = resolve(root, ".git");
  const info = statOf(marker);
  if (!info) return;
  const named = info.isFile ? /^gitdir: (.+)$/m.exec(readText(marker) ?? "")?.[1] : marker;
  const gitDir = named && realTarget(resolve(root, named));
  if (!gitDir || !statOf(`${gitDir}/HEAD`)) return;
  const common = readText(`${gitDir}/commondir`)?.trim();
  return { root, gitDir, commonDir: common ? realTarget(resolve(gitDir, common)) : gitDir };
}

/** The work trees that hold `path`, innermost first. */
export function* workTreesAround(path: string): Generator<WorkTree> {
  for (const folder of ancestors(path)) {
    const workTree = workTreeAt(folder);
    if (workTree) yield workTree;
  }
}

export function findWorkTree(path: string): WorkTree | undefined {
  return workTreesAround(path).next().value;
}

/** The top of each of the repo's linked worktrees. */
export function linkedWorktrees({ commonDir }: WorkTree): string[] {
  return folderNames(`${commonDir}/worktrees`).flatMap((name) => {
    const folder = `${commonDir}/worktrees/${name}`;
    const marker = readText(`${folder}/gitdir`)?.trim();
    return marker ? realTarget(resolve(folder, marker, "..")) : [];
  });
}

/** The branch that is checked out, unless HEAD is detached. */
export async function currentBranch(
  { root, gitDir }: WorkTree,
  env: Environment,
): Promise<string | undefined> {
  const name = /^ref: refs\/heads\/(.+)$/m.exec(readText(`${gitDir}/HEAD`) ?? "")?.[1];
  // With reftable the file holds only a placeholder.
  if (name !== ".invalid") return name;
  const { findGitValue } = await import("./run.ts");
  return findGitValue(["branch", "--show-current"], { cwd: root, env });
}
