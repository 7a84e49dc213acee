// What the remote's base branch has brought to a checkout. Only commits decide, so every clone agrees.
import { editsBetween, emptyTree, type FileEdit } from "./edits.ts";
import { mergeBase } from "./log.ts";
import { gitLines, type GitOptions } from "./run.ts";

export const MAIN_TRUNKS = ["main", "master", "trunk"];

/** The latest commit of `head`'s history that is on the remote's trunk, or on its `branch`. */
export async function findUpstreamCommit(
  head: string,
  branch: string | undefined,
  options: GitOptions,
): Promise<string | undefined> {
  const names = ["HEAD", ...MAIN_TRUNKS, ...branch ? [branch] : []];
  const patterns = names.map((name) => `refs/remotes/*/${name}`);
  const refs = await gitLines(["for-each-ref", "--format=%(refname)", ...patterns], options);
  const byRemote = Object.groupBy(refs, (ref) => ref.split("/")[2]);
  const all = byRemote.upstream ?? byRemote.origin ?? refs;
  // Anyone can push a branch with a trunk's name, so the names count only where the default is not known.
  const isKnown = all.some((ref) => ref.endsWith("/HEAD"));
  const chosen = all.filter((ref) =>
    !isKnown || ref.endsWith("/HEAD") || ref.endsWith(`/${branch}`)
  );
  return chosen.length ? await mergeBase([head, ...chosen], options) : undefined;
}

/** The upstream edits that `to` has and `from` lacks. */
export async function findPulledEdits(
  { from, to }: { from?: string; to?: string },
  branch: string | undefined,
  options: GitOptions,
): Promise<FileEdit[]> {
  const reached = to && to !== from && await findUpstreamCommit(to, branch, options);
  if (!reached) return [];
  const known = from && await mergeBase([reached, from], options);
  return editsBetween(known ?? await emptyTree(options), reached, options);
}
