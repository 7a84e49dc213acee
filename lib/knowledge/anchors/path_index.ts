// Finds the files that a target covers, without going through all of them for each.
import { basename } from "@std/path/posix/basename";
import { normalized } from "../../base/text.ts";
import type { Target } from "./locator.ts";

/** `a` and `a/b`, for `a/b/c`. */
export function parentFolders(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

export class PathIndex<T> {
  private readonly byPath = new Map<string, T[]>();
  private readonly byFolder = new Map<string, T[]>();
  private readonly byName = new Map<string, { path: string; item: T }[]>();

  /** Each item is indexed under every non-empty path that `pathsOf` gives for it. */
  constructor(items: T[], pathsOf: (item: T) => (string | undefined)[]) {
    for (const item of items) {
      for (const path of pathsOf(item).flatMap((each) => each ? normalized(each) : [])) {
        this.byPath.getOrInsert(path, []).push(item);
        this.byName.getOrInsert(basename(path), []).push({ path, item });
        for (const folder of ["", ...parentFolders(path)]) {
          this.byFolder.getOrInsert(folder, []).push(item);
        }
      }
    }
  }

  /** What is at the target or in it, and any symlink or submodule that it is below. */
  covered({ path, folders, anywhere }: Target): T[] {
    const exact = this.byPath.get(path) ?? [];
    const sameName = anywhere && !exact.length ? this.byName.get(basename(path)) ?? [] : [];
    return [
      ...new Set([
        ...exact,
        ...folders ? this.byFolder.get(path) ?? [] : [],
        ...parentFolders(path).flatMap((folder) => this.byPath.get(folder) ?? []),
        ...sameName.filter((each) => each.path.endsWith(`/${path}`)).map(({ item }) => item),
      ]),
    ];
  }
}
