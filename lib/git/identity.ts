// What tells one repo from another with the same name, on this machine and on others.
import { basename } from "@std/path/posix/basename";
import { dirname } from "@std/path/posix/dirname";
import type { Environment } from "../base/environment.ts";
import { absolute, realTarget } from "../base/paths.ts";
import { readText } from "../base/read.ts";
import type { Checkout } from "./checkout.ts";
import { tryGit } from "./run.ts";

/** The repo's own folder, the same from each of its worktrees. */
export function mainFolder({ root, gitDir, commonDir }: Checkout): string {
  if (gitDir === commonDir) return root;
  return basename(commonDir).startsWith(".") ? dirname(commonDir) : commonDir;
}

export function repoName(checkout: Checkout): string {
  return basename(mainFolder(checkout)).replace(/(?<=.)\.git$/, "");
}

/** The repo's origin, else its first remote, as `host/path` with no credentials, or as a folder. */
export function originOf({ root, commonDir }: Checkout): string | undefined {
  const remotes = (readText(`${commonDir}/config`) ?? "").split(/^\s*\[/m).filter((each) =>
    each.startsWith("remote ")
  );
  const remote = remotes.find((each) => each.startsWith('remote "origin"')) ?? remotes[0] ?? "";
  const url = /^\s*url\s*=\s*"?([^"\n]+)/m.exec(remote)?.[1].trim().replace(/\/?(\.git)?\/?$/, "");
  if (!url) return;
  if (/^(file:\/\/|[./])/.test(url)) return realTarget(absolute(root, url.replace("file://", "")));
  return url.replace(/^\w+:\/\//, "").replace(/^[^/]*@/, "").replace(/:(\d+\/)?/, "/")
    .toLowerCase();
}

/** The repo's first commit, if it has one. */
export async function firstCommit(
  { root }: Checkout,
  env: Environment,
): Promise<string | undefined> {
  const { stdout } = await tryGit(["rev-list", "--max-parents=0", "--first-parent", "HEAD"], {
    cwd: root,
    env,
  });
  return stdout.trim() || undefined;
}
