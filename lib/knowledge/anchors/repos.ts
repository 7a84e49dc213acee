// The repos that anchors can name on this machine.
import { resolve } from "@std/path/posix/resolve";
import { Refusal } from "../../base/errors.ts";
import { below, findInnermost } from "../../base/paths.ts";
import { isFolder } from "../../base/read.ts";
import { fold } from "../../base/text.ts";
import { repoName } from "../../git/identity.ts";
import { findWorkTree, type WorkTree } from "../../git/work_tree.ts";
import type { Repo, Workspace } from "../../workspace/workspace.ts";

export interface GitRepo extends Repo {
  workTree: WorkTree;
}

/** The configured repos and the caller's own. A repo is seen through the caller's worktree of it. */
export function gitRepos({ repos, vault, env }: Workspace): GitRepo[] {
  const own = findWorkTree(env.cwd);
  const found = repos.flatMap(({ name, path }): GitRepo[] => {
    const workTree = isFolder(path) ? findWorkTree(path) : undefined;
    if (!workTree) return [];
    if (workTree.commonDir !== own?.commonDir) return [{ name, path, workTree }];
    return [{ name, path: resolve(own.root, below(workTree.root, path)!), workTree: own }];
  });
  const isNew = own && own.root !== vault && !found.some(({ workTree }) => workTree === own);
  return isNew ? [{ name: repoName(own), path: own.root, workTree: own }, ...found] : found;
}

/** A repo by its configured name, else by its own, which is what another machine may have written. */
export function repoNamed(repos: GitRepo[], name: string): GitRepo | undefined {
  return repos.find((repo) => fold(repo.name) === fold(name)) ??
    repos.find(({ workTree }) => fold(repoName(workTree)) === fold(name));
}

/** The repo of that name. Without one: the caller's, else the only one. */
export function chooseRepo(workspace: Workspace, name: string | undefined): GitRepo {
  const repos = gitRepos(workspace);
  const repo = name === undefined
    ? findInnermost(repos, workspace.env.cwd) ?? (repos.length === 1 ? repos[0] : undefined)
    : repoNamed(repos, name);
  if (repo) return repo;
  const problem = name === undefined
    ? "Cannot tell which repo is meant"
    : `"${name}" is not a git repo here`;
  const names = repos.map((each) => each.name).join(", ") || "none";
  throw new Refusal(`${problem}. The repos are: ${names}.`);
}
