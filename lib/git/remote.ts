// Asks a remote about its branches, with the person's own credentials.
import { gitAsPerson } from "./commit.ts";
import type { WorkTree } from "./work_tree.ts";

const seconds = 60;

/** FETCH_HEAD is left alone, since the person's own `git pull` may be about to read it. */
export const QUIET_FETCH = ["-q", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"];

/** The person's config could add tags or submodules' commits to a push, which no check has seen. */
export const NOTHING_ELSE = ["--quiet", "--no-follow-tags", "--recurse-submodules=no"];

/** The commit that a listing from `git ls-remote` gives for exactly this ref. */
export function commitInListing(listing: string, ref: string): string | undefined {
  return listing.split("\n").find((row) => row.endsWith(`\t${ref}`))?.split("\t")[0];
}

/** What to fetch from, to see where pushes to the remote go. */
export async function findPushAddress(workTree: WorkTree, remote: string): Promise<string> {
  const urlOf = (...flags: string[]): Promise<string> =>
    gitAsPerson(`reach ${remote}`, ["remote", "get-url", ...flags, "--", remote], workTree);
  const pushUrl = await urlOf("--push");
  return pushUrl === await urlOf() ? remote : pushUrl;
}

/** The commit that a ref has where pushes to the remote go, if the ref is there. */
export async function askRemoteRef(
  workTree: WorkTree,
  remote: string,
  ref: string,
): Promise<string | undefined> {
  const args = ["ls-remote", "--", await findPushAddress(workTree, remote), ref];
  return commitInListing(await gitAsPerson(`reach ${remote}`, args, workTree, { seconds }), ref);
}

export function askRemoteTip(
  workTree: WorkTree,
  remote: string,
  branch: string,
): Promise<string | undefined> {
  return askRemoteRef(workTree, remote, `refs/heads/${branch}`);
}

/** Fetches a commit, or a branch to the ref that a refspec names. */
export async function fetchFrom(
  workTree: WorkTree,
  remote: string,
  refspec: string,
): Promise<void> {
  await gitAsPerson(
    `fetch from ${remote}`,
    ["fetch", ...QUIET_FETCH, "--", remote, refspec],
    workTree,
  );
}
