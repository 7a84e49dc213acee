// Which changes between two heads are upstream's: fetched, and never committed in this clone.
import { hunksOfEdit } from "./diff.ts";
import { editsBetween, emptyTree, type FileEdit, parseRaw, RAW_DIFF } from "./edits.ts";
import { mergeBase } from "./log.ts";
import { git, gitLines, type GitOptions } from "./run.ts";

const MADE_HERE =
  /^(commit|cherry-pick|revert|am\b|[^:]*\((pick|reword|edit|squash|fixup|continue)\)|.*: Merge made by)/;

interface Move {
  id: string;
  ref: string;
  /** In seconds since 1970. */
  at: number;
  subject: string;
}

/** The commits that a push brought to a remote: those that no earlier fetch had shown there. */
function pushedBy(
  push: Move,
  reflog: Move[],
  since: number,
  options: GitOptions,
): Promise<string[]> {
  const older = reflog.slice(reflog.indexOf(push) + 1);
  const known = older.filter(({ ref, at }) =>
    ref.startsWith("refs/remotes/") && (at < push.at || ref === push.ref)
  );
  const input = `${[push.id, ...known.map(({ id }) => `^${id}`)].join("\n")}\n`;
  return gitLines(["rev-list", `--max-age=${since}`, "--stdin"], { ...options, input });
}

/**
 * The commits that the reflog shows were made in this clone. Removing a worktree and its branch
 * takes their reflogs away, so what was pushed from the time `since` counts too.
 */
async function commitsMadeHere(
  since: number,
  options: GitOptions,
): Promise<Pick<Move, "id" | "at">[]> {
  const listed = await git(
    ["log", "--walk-reflogs", "--all", "--date=unix", "--format=%H %gD %gs"],
    options,
  );
  const reflog = [...listed.matchAll(/^(\w+) (\S*)@\{(\d+)\} (.*)$/gm)].map((
    [, id, ref, at, subject],
  ): Move => ({ id, ref, at: Number(at), subject }));
  const pushed = reflog.filter(({ subject, at }) => subject === "update by push" && at >= since)
    .map(async (push) =>
      (await pushedBy(push, reflog, since, options)).map((id) => ({ id, at: push.at }))
    );
  return [
    ...reflog.filter(({ subject }) => MADE_HERE.test(subject)),
    ...(await Promise.all(pushed)).flat(),
  ];
}

/** Each commit's edits, in order. A merge has none. */
async function editsOf(commits: string[], options: GitOptions): Promise<FileEdit[]> {
  if (!commits.length) return [];
  return parseRaw(
    await git([...RAW_DIFF, "--root", "--stdin"], { ...options, input: `${commits.join("\n")}\n` }),
  );
}

/** Whether a pulled edit brings back one that was made here, as a squash or a rebase elsewhere does. */
async function repeats(pulled: FileEdit, own: FileEdit, options: GitOptions): Promise<boolean> {
  if (pulled.after === own.after) return true;
  const [theirs, ours] = await Promise.all(
    [pulled, own].map(async (edit) =>
      (await hunksOfEdit(edit, 0, options)).flatMap((hunk) => hunk.match(/^[+-].*\w.*/gm) ?? [])
    ),
  );
  const shared = new Set(ours).intersection(new Set(theirs)).size;
  return shared > 0 && shared * 2 >= new Set(ours).size;
}

/** `edits` without the work of `own` commits. A file that both changed is taken commit by commit. */
async function withoutOwnWork(
  edits: FileEdit[],
  pulled: string[],
  own: string[],
  options: GitOptions,
): Promise<FileEdit[]> {
  const ownEdits = Map.groupBy(await editsOf(own, options), ({ path }) => path);
  const shared = new Set(edits.map(({ path }) => path).filter((path) => ownEdits.has(path)));
  const mixed = new Set<string>();
  const others: FileEdit[] = [];
  for (const edit of shared.size ? await editsOf(pulled, options) : []) {
    if (!shared.has(edit.path)) continue;
    const found = await Promise.all(
      ownEdits.get(edit.path)!.map((each) => repeats(edit, each, options)),
    );
    if (found.includes(true)) mixed.add(edit.path);
    else others.push(edit);
  }
  return [
    ...edits.filter(({ path }) => !mixed.has(path)),
    ...others.filter(({ path }) => mixed.has(path)),
  ];
}

/**
 * The edits of the commits between two heads that came from a remote. A commit that was made here
 * is in the reflog as such, so pushing it does not make it someone else's. Nor does having it
 * merged elsewhere, if it was made from the time `since`.
 */
export async function pulledEdits(
  from: string | undefined,
  to: string | undefined,
  since: Date,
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
  const start = Math.floor(since.getTime() / 1000);
  const made = await commitsMadeHere(start, options);
  const own = new Set([...unpublished, ...made.map(({ id }) => id)]);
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
  edits.push(await editsOf(single, options));
  const ids = all.map((line) => line.split(" ")[0]);
  const recent = made.filter(({ id, at }) => at >= start && !mixed.has(id));
  const pulled = ids.filter((id) => !own.has(id));
  return withoutOwnWork(edits.flat(), pulled, [...new Set(recent.map(({ id }) => id))], options);
}
