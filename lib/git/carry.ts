// Moves a snapshot forward by changes that are someone else's, so that a diff from it leaves them out.
import { remove } from "../base/write.ts";
import type { FileEdit } from "./edits.ts";
import { git, type GitOptions, gitValue, tryGit } from "./run.ts";

/** Past this many, files that need a merge stay in the diff. */
const MAX_MERGES = 50;

/** `current` with the edit merged in, or `undefined` when they conflict. */
async function merged(
  current: string,
  { before, after }: FileEdit,
  scratch: string,
  options: GitOptions,
): Promise<string | undefined> {
  const sides = [current, before, after];
  if (!sides.every((side) => side.startsWith("100"))) return;
  const files = await Promise.all(sides.map(async (side, at) => {
    const content = await git(["cat-file", "blob", side.split(" ")[1]], options);
    Deno.writeTextFileSync(`${scratch}/${at}`, content);
    return `${scratch}/${at}`;
  }));
  if ((await tryGit(["merge-file", "-q", ...files], options)).code !== 0) return;
  const blob = await gitValue(["hash-object", "-w", "--no-filters", files[0]], options);
  return `${current.split(" ")[0]} ${blob}`;
}

interface Carried {
  /** What differs between the snapshot and the code now. */
  differing: FileEdit[];
  /** Edits that did arrive here. Undoing one is a change of its own. */
  certain: FileEdit[];
  /** Edits that may have arrived. They apply only to files that differ. */
  possible: FileEdit[];
}

/** The tree `from` with the edits applied. */
export async function carry(
  from: string,
  { differing, certain, possible }: Carried,
  options: GitOptions,
): Promise<string> {
  const [sure, unsure] = [certain, possible].map((edits) => Map.groupBy(edits, ({ path }) => path));
  const edited = differing.filter(({ path }) => sure.has(path) || unsure.has(path));
  const files = new Map(edited.map((file) => [file.path, file]));
  if (!files.size && !sure.size) return from;
  if ([...sure.keys()].some((path) => !files.has(path))) {
    const tree = await git(["ls-tree", "-rz", "--full-tree", from], options);
    const listed = tree.matchAll(/(\d+) \w+ (\w+)\t([^\0]*)\0/g);
    const entries = new Map([...listed].map(([, mode, blob, path]) => [path, `${mode} ${blob}`]));
    for (const [path, [{ before }]] of sure) {
      const same = entries.get(path) ?? before.replace(/\w/g, "0");
      if (!files.has(path)) files.set(path, { path, before: same, after: same });
    }
  }
  const scratch = Deno.makeTempDirSync({
    dir: options.variables!.GIT_OBJECT_DIRECTORY,
    prefix: "carry-",
  });
  try {
    let merges = 0;
    const apply = async (current: string, edit: FileEdit): Promise<string | undefined> => {
      if (current === edit.before || current === edit.after) return edit.after;
      return merges++ < MAX_MERGES ? await merged(current, edit, scratch, options) : undefined;
    };
    let entries = "";
    for (const { path, before, after: wanted } of files.values()) {
      let current = before;
      // Where an edit conflicts, the diff runs from the side that was not kept.
      for (const edit of sure.get(path) ?? []) {
        current = await apply(current, edit) ?? (current === wanted ? edit.after : current);
      }
      for (const edit of unsure.get(path) ?? []) {
        if (current !== wanted) current = await apply(current, edit) ?? current;
      }
      entries += `${current}\t${path}\0`;
    }
    const variables = { ...options.variables, GIT_INDEX_FILE: `${scratch}/index` };
    const indexed = { ...options, variables };
    const unsplit = ["-c", "core.splitIndex=false"];
    await git([...unsplit, "read-tree", from], indexed);
    await git([...unsplit, "update-index", "-z", "--index-info"], { ...indexed, input: entries });
    return await gitValue(["write-tree"], indexed);
  } finally {
    remove(scratch);
  }
}
