// Moves each file of a snapshot forward by edits that are accounted for, to see what else changed.
import { inOrder } from "../base/text.ts";
import { absentLike, blobOf, entriesOf, type FileEdit } from "./edits.ts";
import { git, type GitOptions, gitValue, tryGit } from "./run.ts";
import { LARGE_FILE, objectSizes, withScratch } from "./store.ts";

/** Past this many, files that need a merge count as changed. */
const MAX_MERGES = 100;

export interface Known {
  /** Edits that did arrive here. Undoing one is a change of its own. */
  certain: FileEdit[];
  /** Edits that may have arrived, oldest first. They apply only to files that differ. */
  possible: FileEdit[];
}

export type Apply = (
  current: string,
  edit: Pick<FileEdit, "before" | "after">,
) => Promise<string | undefined>;

/** Gives a function that merges an edit into a file's entry, and gives `undefined` on a conflict. */
export function merger(scratch: string, options: GitOptions): Apply {
  let merges = 0;
  return async (current, { before, after }) => {
    if (current === before || current === after) return after;
    const sides = [current, before, after];
    if (!sides.every((side) => side.startsWith("100")) || merges++ >= MAX_MERGES) return;
    const sizes = await objectSizes(sides.map(blobOf), options);
    if (!sides.every((side) => sizes.get(blobOf(side))! <= LARGE_FILE)) return;
    const files = await Promise.all(sides.map(async (side, at) => {
      Deno.writeTextFileSync(
        `${scratch}/${at}`,
        await git(["cat-file", "blob", blobOf(side)], options),
      );
      return `${scratch}/${at}`;
    }));
    if ((await tryGit(["merge-file", "-q", ...files], options)).code !== 0) return;
    const blob = await gitValue(["hash-object", "-w", "--no-filters", files[0]], options);
    return `${current.split(" ")[0]} ${blob}`;
  };
}

/** The content that the known edits lead to from `before`: the nearest to `after` that they can. */
async function carried(
  { before, after }: FileEdit,
  { certain, possible }: Known,
  apply: Apply,
): Promise<string> {
  let current = before;
  // Where an edit conflicts, the diff runs from the side that was not kept.
  for (const edit of certain) {
    current = await apply(current, edit) ?? (current === after ? edit.after : current);
  }
  const reached = [current];
  for (const edit of possible) {
    if (reached.includes(after)) break;
    // An edit made on another branch does not follow on from the one before it.
    const next = reached.includes(edit.before) ? edit.after : await apply(reached.at(-1)!, edit);
    if (next) reached.push(next);
  }
  for (const entry of reached.toReversed()) {
    if (entry === after || await apply(after, { before: current, after: entry }) === after) {
      return entry;
    }
  }
  return current;
}

/** What is left of `differing`, the edits from the tree `from` to now, once the known ones are applied. */
export async function unexplained(
  from: string,
  differing: FileEdit[],
  known: Known,
  options: GitOptions,
): Promise<FileEdit[]> {
  const [certain, possible] = [known.certain, known.possible].map((edits) =>
    Map.groupBy(edits, ({ path }) => path)
  );
  const files = new Map(differing.map((file) => [file.path, file]));
  if (!certain.size && !differing.some(({ path }) => possible.has(path))) return differing;
  const unchanged = [...certain].filter(([path]) => !files.has(path));
  const entries = unchanged.length ? await entriesOf(from, options) : undefined;
  for (const [path, [{ before }]] of unchanged) {
    const same = entries!.get(path) ?? absentLike(before);
    files.set(path, { path, before: same, after: same });
  }
  return withScratch(options, async (_, scratch) => {
    const apply = merger(scratch, options);
    const left: FileEdit[] = [];
    for (const [path, file] of files) {
      const own = { certain: certain.get(path) ?? [], possible: possible.get(path) ?? [] };
      const before = await carried(file, own, apply);
      if (before !== file.after) left.push({ ...file, before });
    }
    return left.sort((a, b) => inOrder(a.path, b.path));
  });
}
