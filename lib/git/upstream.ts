// What the remote's base branch has brought to a checkout. Only commits decide, so every clone agrees.
import { editsBetween, type FileEdit } from "./edits.ts";
import { mergeBase } from "./log.ts";
import { gitLines, type GitOptions, gitValue } from "./run.ts";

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

/** The upstream edits that the commit `to` has and `from` lacks, by path. */
export async function findPulledEdits(
  from: string | undefined,
  to: string | undefined,
  branch: string | undefined,
  options: GitOptions,
): Promise<Map<string, FileEdit>> {
  const reached = to && to !== from && await findUpstreamCommit(to, branch, options);
  if (!reached) return new Map();
  const known = from && await mergeBase([reached, from], options);
  return new Map((await editsBetween(known, reached, options)).map((edit) => [edit.path, edit]));
}

/** Leaves out the edits that only bring a file of `tree` to what `tip`'s history held before the time `at`. */
export async function withoutOldContent<Edit extends { path: string }>(
  edits: Edit[],
  { tree, tip, at }: { tree: string; tip?: string; at: string },
  options: GitOptions,
): Promise<Edit[]> {
  if (!edits.length || !tip) return edits;
  const before = `--min-age=${Date.parse(at) / 1000 - 1}`;
  const earlier = await gitValue(["rev-list", "-1", before, tip], options);
  if (!earlier) return edits;
  const differing = new Set((await editsBetween(earlier, tree, options)).map(({ path }) => path));
  return edits.filter(({ path }) => differing.has(path));
}
