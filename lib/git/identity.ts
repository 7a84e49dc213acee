// What tells one repo from another with the same name, on this machine and on others.
import { basename } from "@std/path/posix/basename";
import { dirname } from "@std/path/posix/dirname";
import { resolve } from "@std/path/posix/resolve";
import type { Environment } from "../base/environment.ts";
import { realTarget } from "../base/paths.ts";
import { readText } from "../base/read.ts";
import { findGitValue } from "./run.ts";
import type { WorkTree } from "./work_tree.ts";

/** The repo's own folder, the same from each of its worktrees. */
export function mainFolder({ root, gitDir, commonDir }: WorkTree): string {
  if (gitDir === commonDir) return root;
  return basename(commonDir).startsWith(".") ? dirname(commonDir) : commonDir;
}

export function repoName(workTree: WorkTree): string {
  return basename(mainFolder(workTree)).replace(/(?<=.)\.git$/, "");
}

/** The repo's origin, else its first remote, as `host/path` with no credentials, or as a folder. */
export function originOf({ root, commonDir }: WorkTree): string | undefined {
  const sections = (readText(`${commonDir}/config`) ?? "").split(/^\s*\[/m);
  const remotes = sections.filter((each) => each.startsWith("remote "));
  const remote = remotes.find((each) => each.startsWith('remote "origin"')) ?? remotes[0] ?? "";
  const url = /^\s*url\s*=\s*"?([^"\n]+)/m.exec(remote)?.[1].trim().replace(/\/?(\.git)?\/?$/, "");
  if (!url) return;
  if (/^(file:\/\/|[./])/.test(url)) return realTarget(resolve(root, url.replace("file://", "")));
  return url.replace(/^\w+:\/\//, "").replace(/^[^/]*@/, "").replace(/:(\d+\/)?/, "/")
    .toLowerCase();
}

/** The repo's first commit, if it has one. */
export function firstCommit({ root }: WorkTree, env: Environment): Promise<string | undefined> {
  const args = ["rev-list", "--max-parents=0", "--first-parent", "HEAD"];
  return findGitValue(args, { cwd: root, env });
}
