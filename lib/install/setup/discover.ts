// Finds a workspace's repos and its vault.
import { basename } from "@std/path/posix/basename";
import { join } from "@std/path/posix/join";
import { relative } from "@std/path/posix/relative";
import { resolve } from "@std/path/posix/resolve";
import { digest } from "../../base/digest.ts";
import type { Environment } from "../../base/environment.ts";
import { Failure, unlessFailed } from "../../base/errors.ts";
import { isWithin, realTarget } from "../../base/paths.ts";
import { entryNames, isFolder, listFolder } from "../../base/read.ts";
import { fold } from "../../base/text.ts";
import { findWorkTree, type WorkTree, workTreeAt } from "../../git/work_tree.ts";
import { safeName } from "../../workspace/sessions.ts";

/** Repos may sit in groups, as in `services/api`. */
const DEPTH = 3;

function subfolders(folder: string): string[] {
  const list = (): string[] =>
    entryNames(folder).filter((name) => !name.startsWith(".") && name !== "node_modules")
      .map((name) => join(folder, name)).filter(isFolder);
  // A folder that cannot be read holds nothing that an agent could edit.
  return unlessFailed(list) ?? [];
}

function workTreesBelow(folder: string, vault: string, depth: number): WorkTree[] {
  return subfolders(folder).filter((path) => realTarget(path) !== vault)
    .flatMap((path) =>
      workTreeAt(path) ?? (depth > 1 ? workTreesBelow(path, vault, depth - 1) : [])
    );
}

/** The repos' folders from the workspace. Submodules and worktrees belong to their own repo. */
export function findRepos(root: string, vault: string): string[] {
  const own = workTreeAt(root);
  const found = [...own ? [own] : [], ...workTreesBelow(root, vault, own ? 1 : DEPTH)];
  const mains = found.filter(({ gitDir, commonDir }) => gitDir === commonDir);
  return found.filter((workTree) =>
    workTree === own ||
    !mains.some((main) => main !== workTree && isWithin(main.commonDir, workTree.gitDir))
  ).map((workTree) => relative(root, workTree.root) || ".");
}

/** `repos` with the folders added, each under its own name, or its path when that is taken. */
export function withRepos(
  root: string,
  repos: Record<string, string>,
  folders: string[],
): Record<string, string> {
  const all = { ...repos };
  for (const folder of folders) {
    const real = realTarget(join(root, folder));
    if (Object.values(all).some((path) => realTarget(resolve(root, path)) === real)) continue;
    const taken = Object.keys(all).map(fold);
    const names = [basename(join(root, folder)), folder, `./${folder}`];
    all[names.find((name) => !taken.includes(fold(name)))!] = folder;
  }
  return all;
}

function holdsNotes(folder: string): boolean {
  if (isFolder(`${folder}/.obsidian`) || isFolder(`${folder}/agent-notes`)) return true;
  const isNotes = (path: string, depth: number): boolean =>
    listFolder(path).filter(({ name }) => !name.startsWith(".")).every(({ name, isDirectory }) =>
      isDirectory
        ? depth === 0 || isNotes(join(path, name), depth - 1)
        : /\.(md|canvas|base|png|jpe?g|gif|svg|pdf|txt|jsonl)$/i.test(name)
    );
  return isNotes(folder, 2);
}

/** The vaults of single repos are in this folder. The config keeps the `~`, so it suits a teammate too. */
export const OUTSIDE_VAULTS = "~/vaultgate-vaults";

/**
 * The vault for a workspace that names none: `vault/`, or the one Obsidian vault that is there. A
 * workspace in git gets a new one outside, where `git clean` and `git add` do not reach. Its name
 * depends on the workspace's path, so that `init` finds it again if the config is lost.
 */
export async function findVault(root: string, env: Environment): Promise<string> {
  const usual = join(root, "vault");
  if (isFolder(usual) && holdsNotes(usual)) return "vault";
  if (findWorkTree(root)) {
    if (!env.home) {
      throw new Failure("Cannot place the vault: set HOME, or name one with --vault DIR.");
    }
    return `${OUTSIDE_VAULTS}/${safeName(basename(root))}-${(await digest(root)).slice(0, 6)}`;
  }
  if (isFolder(usual)) {
    // Nothing in the vault is gated, so taking a folder of code for it would open that code.
    throw new Failure(
      `Cannot use "${usual}" as the vault: it holds more than notes. Name one with --vault DIR.`,
    );
  }
  const vaults = subfolders(root).filter((path) =>
    isFolder(`${path}/.obsidian`) && !workTreeAt(path)
  );
  return vaults.length === 1 ? basename(vaults[0]) : "vault";
}
