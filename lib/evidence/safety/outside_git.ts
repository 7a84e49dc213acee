// Lists and hashes the files that the person keeps out of git. A folder of those may be huge, so
// both have limits.
import { unlessFailed } from "../../base/errors.ts";
import { lastName } from "../../base/paths.ts";
import { entryNames, isFolder, MIB } from "../../base/read.ts";
import { isRebuilt } from "../../git/ignored.ts";
import { gitLines } from "../../git/run.ts";
import { LARGE_FILE, storeOptions, withScratch } from "../../git/store.ts";
import { workTreeAt } from "../../git/work_tree.ts";
import type { Workspace } from "../../workspace/workspace.ts";

const MAX_VISITS = 5000;
const MAX_FILES = 1000;
const MAX_BYTES = 32 * MIB;

export interface ChosenFiles {
  /** The mode of each file, by its path from the work tree's top. */
  modes: Map<string, string>;
  /** The first path that was left out, as too large, unreadable, a repo or one too many. */
  excess?: string;
}

/** A large program with no extension is a compiler's output. */
function isBuilt(path: string, { isDirectory, size, mode }: Deno.FileInfo): boolean {
  const isProgram = size > LARGE_FILE && Boolean(mode! & 0o100) && !lastName(path).includes(".");
  return isProgram || isRebuilt(isDirectory ? `${path}/` : path);
}

/** Git stops at the first file that it cannot open. It reads one path from each line, and unquotes it. */
function canHash(root: string, path: string): boolean {
  using file = unlessFailed(() => Deno.openSync(`${root}/${path}`));
  return file !== undefined && !/^"|[\r\n]/.test(path);
}

/** The wanted files at or below those paths, shallowest first. It passes over what a build makes. */
export function chooseFiles(
  root: string,
  paths: string[],
  isWanted: (path: string, info: Deno.FileInfo) => boolean,
): ChosenFiles {
  const modes = new Map<string, string>();
  let excess: string | undefined;
  const queue = paths.map((path) => path.replace(/\/$/, ""));
  let size = 0;
  for (const [at, path] of queue.entries()) {
    if (modes.size === MAX_FILES || (at === MAX_VISITS && modes.size)) excess ??= path;
    if (modes.size === MAX_FILES || at === MAX_VISITS) break;
    const info = unlessFailed(() => Deno.lstatSync(`${root}/${path}`));
    if (!info || info.isSymlink || isBuilt(path, info)) continue;
    const names = info.isDirectory && unlessFailed(() => entryNames(`${root}/${path}`)) || [];
    if (info.isDirectory && !names.includes(".git")) {
      queue.push(...names.slice(0, MAX_VISITS).map((name) => `${path}/${name}`));
    } else if (info.isFile && isWanted(path, info)) {
      if (info.size <= LARGE_FILE && size + info.size <= MAX_BYTES && canHash(root, path)) {
        modes.set(path, info.mode! & 0o100 ? "100755" : "100644");
        size += info.size;
      } else excess ??= path;
    } else if (info.isDirectory && isFolder(`${root}/${path}/.git`) && isWanted(path, info)) {
      excess ??= path;
    }
  }
  return { modes, excess };
}

/** Each file's content, as `<mode> <blob>`. With `store`, its exact bytes go in the snapshot store. */
export async function hashFiles(
  workspace: Workspace,
  root: string,
  modes: ChosenFiles["modes"],
  { store = false } = {},
): Promise<Map<string, string>> {
  const workTree = workTreeAt(root);
  if (!workTree || !modes.size) return new Map();
  const args = ["hash-object", "--stdin-paths", ...store ? ["-w", "--no-filters"] : []];
  const input = `${[...modes.keys()].join("\n")}\n`;
  const ids = await withScratch(
    await storeOptions(workspace, workTree),
    (options) => gitLines(args, { ...options, input }),
  );
  return new Map([...modes].map(([path, mode], at) => [path, `${mode} ${ids[at]}`]));
}
