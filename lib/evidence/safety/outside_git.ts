// Lists and hashes the files that the person keeps out of git. A folder of those may be huge, so
// both have limits.
import { unlessFailed } from "../../base/errors.ts";
import { entryNames, MIB, statOf } from "../../base/read.ts";
import { isRebuilt } from "../../git/ignored.ts";
import { gitLines } from "../../git/run.ts";
import { LARGE_FILE, storeOptions, withScratch } from "../../git/store.ts";
import { workTreeAt } from "../../git/work_tree.ts";
import type { Workspace } from "../../workspace/workspace.ts";

const MAX_PATHS = 1000;
const MAX_BYTES = 32 * MIB;

export interface ChosenFiles {
  /** The mode of each file, by its path from the work tree's top. */
  modes: Map<string, string>;
  /** The first path that was left out, as too large or as one too many. */
  excess?: string;
}

/** The wanted files at or below those paths, shallowest first. It passes over builds and other repos. */
export function chooseFiles(
  root: string,
  paths: string[],
  isWanted: (path: string, info: Deno.FileInfo) => boolean,
): ChosenFiles {
  const chosen: ChosenFiles = { modes: new Map() };
  const queue = paths.map((path) => path.replace(/\/$/, ""));
  let size = 0;
  for (const [at, path] of queue.entries()) {
    if (at === MAX_PATHS) return { excess: path, ...chosen };
    const info = unlessFailed(() => Deno.lstatSync(`${root}/${path}`));
    if (!info || isRebuilt(info.isDirectory ? `${path}/` : path)) continue;
    if (info.isDirectory && !statOf(`${root}/${path}/.git`)) {
      const names = unlessFailed(() => entryNames(`${root}/${path}`)) ?? [];
      queue.push(...names.slice(0, MAX_PATHS).map((name) => `${path}/${name}`));
    } else if (info.isFile && isWanted(path, info)) {
      // Git reads one path from each line, and unquotes it.
      const fits = info.size <= LARGE_FILE && size + info.size <= MAX_BYTES &&
        !/^"|[\r\n]/.test(path);
      if (fits) chosen.modes.set(path, info.mode! & 0o100 ? "100755" : "100644");
      else chosen.excess ??= path;
      size += fits ? info.size : 0;
    }
  }
  return chosen;
}

/** Each file's content, as `<mode> <blob>`. With `store`, the blobs go in the snapshot store. */
export async function hashFiles(
  workspace: Workspace,
  root: string,
  modes: ChosenFiles["modes"],
  { store = false } = {},
): Promise<Map<string, string>> {
  const workTree = workTreeAt(root);
  if (!workTree || !modes.size) return new Map();
  const args = ["hash-object", "--stdin-paths", ...store ? ["-w"] : []];
  const input = `${[...modes.keys()].join("\n")}\n`;
  const ids = await withScratch(
    await storeOptions(workspace, workTree),
    (options) => gitLines(args, { ...options, input }),
  );
  return new Map([...modes].map(([path, mode], at) => [path, `${mode} ${ids[at]}`]));
}
