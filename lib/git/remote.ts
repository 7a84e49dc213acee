// Asks a remote about its branches, with the person's own credentials.
import { gitAsPerson } from "./commit.ts";
import type { WorkTree } from "./work_tree.ts";

const seconds = 60;

/** The commit that a branch has where pushes to the remote go, if the branch is there. */
export async function askRemoteTip(
  workTree: WorkTree,
  remote: string,
  branch: string,
): Promise<string | undefined> {
  const run = (...args: string[]): Promise<string> =>
    gitAsPerson(`reach ${remote}`, args, workTree, { seconds });
  const pushUrl = await run("remote", "get-url", "--push", "--", remote);
  const address = pushUrl === await run("remote", "get-url", "--", remote) ? remote : pushUrl;
  const ref = `refs/heads/${branch}`;
  const rows = (await run("ls-remote", "--", address, ref)).split("\n");
  return rows.find((row) => row.endsWith(`\t${ref}`))?.split("\t")[0];
}

/** Fetches a commit, or a branch to the ref that a refspec names. */
export async function fetchFrom(
  workTree: WorkTree,
  remote: string,
  refspec: string,
): Promise<void> {
  const flags = ["-q", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"];
  await gitAsPerson(`fetch from ${remote}`, ["fetch", ...flags, "--", remote, refspec], workTree);
}
