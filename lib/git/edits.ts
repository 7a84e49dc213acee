// Changes as whole-file edits, which can be applied to another tree.
import { mergeBase } from "./log.ts";
import { git, gitLines, type GitOptions, gitValue } from "./run.ts";

/** A file's content before and after a change, as `<mode> <blob>`. The blob of an absent file is zeros. */
export interface FileEdit {
  path: string;
  before: string;
  after: string;
}

const RAW = ["diff-tree", "-r", "--raw", "-z", "--no-renames"];
const MADE_HERE =
  /^\w+ (commit|cherry-pick|revert|am\b|[^:]*\((pick|reword|edit|squash|fixup|continue)\)|.*: Merge made by)/;

function parseRaw(output: string): FileEdit[] {
  return [...output.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]*)\0/g)]
    .map(([, oldMode, newMode, oldBlob, newBlob, path]) => ({
      path,
      before: `${oldMode} ${oldBlob}`,
      after: `${newMode} ${newBlob}`,
    }));
}

export async function editsBetween(
  from: string,
  to: string,
  options: GitOptions,
): Promise<FileEdit[]> {
  return from === to ? [] : parseRaw(await git([...RAW, "--end-of-options", from, to], options));
}

export function emptyTree(options: GitOptions): Promise<string> {
  return gitValue(["mktree"], { ...options, input: "" });
}

/**
 * The edits of the commits between two heads that came from a remote. A commit that was made here
 * is in the reflog as such, so pushing it does not make it someone else's.
 */
export async function pulledEdits(
  from: string | undefined,
  to: string | undefined,
  options: GitOptions,
): Promise<FileEdit[]> {
  if (!to || from === to) return [];
  const lines = (...args: string[]): Promise<string[]> => gitLines(args, options);
  const range = ["--ignore-missing", to, ...from ? [`^${from}`] : []];
  const [all, unpublished] = await Promise.all([
    lines("rev-list", "--parents", "--reverse", "--topo-order", ...range),
    lines("rev-list", ...range, "--not", "--remotes", "FETCH_HEAD"),
  ]);
  if (all.length === unpublished.length) return [];
  const reflog = await lines("log", "--walk-reflogs", "--all", "--format=%H %gs");
  const made = reflog.filter((line) => MADE_HERE.test(line));
  const own = new Set([...unpublished, ...made.map((line) => line.split(" ")[0])]);
  // History that is all upstream's is taken whole, with the way that its merges were resolved.
  // A commit on top of one of ours is taken alone.
  const [mixed, tips, single] = [new Set<string>(), new Set<string>(), [] as string[]];
  for (const [commit, ...parents] of all.map((line) => line.split(" "))) {
    if (own.has(commit) || parents.some((parent) => mixed.has(parent))) {
      mixed.add(commit);
      if (!own.has(commit) && parents.length === 1) single.push(commit);
    } else {
      for (const parent of parents) tips.delete(parent);
      tips.add(commit);
    }
  }
  const edits: FileEdit[][] = [];
  const known = from ? [from] : [];
  for (const tip of tips) {
    const base = known.length ? await mergeBase([tip, ...known], options) : undefined;
    edits.push(await editsBetween(base ?? await emptyTree(options), tip, options));
    known.push(tip);
  }
  if (single.length) {
    const input = `${single.join("\n")}\n`;
    edits.push(parseRaw(await git([...RAW, "--stdin"], { ...options, input })));
  }
  return edits.flat();
}
