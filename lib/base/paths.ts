// Home folders, symlinks and containment. The rest of path handling is `@std/path`'s.
import { resolve } from "@std/path/posix/resolve";
import { Failure, unlessMissing } from "./errors.ts";

/** Where a repo keeps its code maps. */
export const CODEMAP = ".crew/codemap";

const MAX_LINKS = 40;

/** `path` made absolute against `base`, with `.`, `..` and, given `home`, a leading `~` resolved. */
export function absolute(base: string, path: string, home?: string): string {
  return resolve(base, home && /^~(\/|$)/.test(path) ? home + path.slice(1) : path);
}

// The guard uses `parentOf` and `lastName`, because `dirname` and `basename` load five more
// modules.

/** The folder that holds the absolute `path`. */
export function parentOf(path: string): string {
  return resolve(path, "..");
}

export function lastName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** The part of `path` below `folder`: empty for the folder itself, `undefined` outside it. */
export function below(folder: string, path: string): string | undefined {
  if (path === folder) return "";
  const prefix = folder === "/" ? "/" : `${folder}/`;
  return path.startsWith(prefix) ? path.slice(prefix.length) : undefined;
}

export function isWithin(folder: string, path: string): boolean {
  return below(folder, path) !== undefined;
}

/** The folder itself, then each folder above it. */
export function* ancestors(folder: string): Generator<string> {
  for (let path = folder; path !== "/"; path = parentOf(path)) yield path;
  yield "/";
}

/** Like `isWithin`, for many folders at the cost of one. */
export function isWithinAny(folders: Set<string>, path: string): boolean {
  return ancestors(path).some((each) => folders.has(each));
}

/** Where a write to `path` would land, through every symlink, even a dangling one. */
export function realTarget(path: string, links = 0): string {
  const real = unlessMissing(() => Deno.realPathSync(path));
  if (real !== undefined) return real;
  if (links > MAX_LINKS) throw new Failure(`Cannot resolve "${path}": its symlinks form a loop.`);
  const parent = realTarget(parentOf(path), links);
  const target = resolve(parent, lastName(path));
  if (!unlessMissing(() => Deno.lstatSync(target))?.isSymlink) return target;
  return realTarget(resolve(parent, Deno.readLinkSync(target)), links + 1);
}

/** The real path of `relative` in the vault. Deno's grants let a symlink lead out, so this checks. */
export function vaultPath(vault: string, relative: string): string {
  const target = realTarget(resolve(vault, relative));
  if (isWithin(vault, target)) return target;
  throw new Failure(`Cannot use "${relative}": it leads outside the vault, to "${target}".`);
}

/** The item with the deepest folder that contains `path`. */
export function findInnermost<T extends { path: string }>(items: T[], path: string): T | undefined {
  return items.filter((item) => isWithin(item.path, path))
    .sort((a, b) => b.path.length - a.path.length)[0];
}
