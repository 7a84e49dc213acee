// Finds the files that a place covers, without going through all of them for each.
import { basename } from "@std/path/posix/basename";
import { normalized } from "../../base/text.ts";
import type { Place } from "./places.ts";

/** `a` and `a/b`, for `a/b/c`. */
export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

export class PathIndex<T> {
  private readonly byPath = new Map<string, T[]>();
  private readonly byFolder = new Map<string, T[]>();
  private readonly byName = new Map<string, [string, T][]>();

  constructor(entries: [path: string, item: T][]) {
    for (const [written, item] of entries) {
      const path = normalized(written);
      this.byPath.getOrInsert(path, []).push(item);
      this.byName.getOrInsert(basename(path), []).push([path, item]);
      for (const folder of ["", ...foldersAbove(path)]) {
        this.byFolder.getOrInsert(folder, []).push(item);
      }
    }
  }

  /** What is at the place or in it, and any symlink or submodule that it is below. */
  covered({ path, folders, anywhere }: Place): T[] {
    const exact = this.byPath.get(path) ?? [];
    const namesakes = anywhere && !exact.length ? this.byName.get(basename(path)) ?? [] : [];
    return [
      ...new Set([
        ...exact,
        ...folders ? this.byFolder.get(path) ?? [] : [],
        ...foldersAbove(path).flatMap((folder) => this.byPath.get(folder) ?? []),
        ...namesakes.filter(([whole]) => whole.endsWith(`/${path}`)).map(([, item]) => item),
      ]),
    ];
  }
}
