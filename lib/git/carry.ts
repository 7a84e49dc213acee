// Moves a snapshot forward by changes that are someone else's, so that a diff from it leaves them out.
import { remove } from "../vault/write.ts";
import { git, type GitOptions, tryGit } from "./run.ts";

/** A file's content before and after a change, as `<mode> <blob>`. The blob of an absent file is zeros. */
export interface FileEdit {
  path: string;
  before: string;
  after: string;
}

/** Past this many, files that need a merge stay in the diff. */
const MAX_MERGES = 50;
const RAW = ["diff-tree", "-r", "--raw", "-z", "--no-renames"];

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
  const lines = async (...args: string[]): Promise<string[]> =>
    (await tryGit(args, options)).stdout.split("\n").filter(Boolean);
  const list = [
    "rev-list",
    "--no-merges",
    "--reverse",
    "--topo-order",
    "--ignore-missing",
    to,
    ...from ? [`^${from}`] : [],
  ];
  const [all, unpublished, reflog] = await Promise.all([
    lines(...list),
    lines(...list, "--not", "--remotes", "FETCH_HEAD"),
    lines("log", "--walk-reflogs", "--all", "--format=%H %gs"),
  ]);
  const made = reflog.filter((line) =>
    /^\w+ (commit|cherry-pick|revert|am\b|[^:]*\((pick|reword|edit|squash|fixup|continue)\))/.test(
      line,
    )
  );
  const own = new Set([...unpublished, ...made.map((line) => line.split(" ")[0])]);
  const pulled = all.filter((commit) => !own.has(commit));
  return pulled.length
    ? parseRaw(
      await git([...RAW, "--root", "--stdin"], { ...options, input: `${pulled.join("\n")}\n` }),
    )
    : [];
}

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
    Deno.writeTextFileSync(
      `${scratch}/${at}`,
      await git(["cat-file", "blob", side.split(" ")[1]], options),
    );
    return `${scratch}/${at}`;
  }));
  if ((await tryGit(["merge-file", "-q", ...files], options)).code !== 0) return;
  return `${current.split(" ")[0]} ${
    (await git(["hash-object", "-w", "--no-filters", files[0]], options)).trim()
  }`;
}

/** The tree `from` with `edits` applied, in those files that differ in `to`. */
export async function carry(
  from: string,
  differing: FileEdit[],
  edits: FileEdit[],
  options: GitOptions,
): Promise<string> {
  const byPath = Map.groupBy(edits, ({ path }) => path);
  const touched = differing.filter(({ path }) => byPath.has(path));
  if (!touched.length) return from;
  const scratch = Deno.makeTempDirSync({
    dir: options.variables!.GIT_OBJECT_DIRECTORY,
    prefix: "carry-",
  });
  try {
    let merges = 0;
    let entries = "";
    for (const { path, before, after: wanted } of touched) {
      let current = before;
      for (const edit of byPath.get(path)!) {
        if (current === wanted) break;
        if (current === edit.before) current = edit.after;
        else if (merges++ < MAX_MERGES) {
          current = await merged(current, edit, scratch, options) ?? current;
        }
      }
      entries += `${current}\t${path}\0`;
    }
    const indexed = {
      ...options,
      variables: { ...options.variables, GIT_INDEX_FILE: `${scratch}/index` },
    };
    await git(["-c", "core.splitIndex=false", "read-tree", from], indexed);
    await git(["-c", "core.splitIndex=false", "update-index", "-z", "--index-info"], {
      ...indexed,
      input: entries,
    });
    return (await git(["write-tree"], indexed)).trim();
  } finally {
    remove(scratch);
  }
}
