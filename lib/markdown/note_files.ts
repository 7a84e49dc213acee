import { explain, isExpected, unlessMissing, type Warner } from "../base/errors.ts";
import { CODEMAP } from "../base/paths.ts";
import { withoutConflictCopies } from "./conflict_copies.ts";

/** Whether an entry is the vault's link to a repo's code maps, the one symlink that is followed. */
function isLinkedMap(root: string, path: string): boolean {
  return /^repos\/[^/]+\/codemap$/.test(path) &&
    unlessMissing(() => Deno.realPathSync(`${root}/${path}`))?.endsWith(`/${CODEMAP}`) === true;
}

interface NoteFolder {
  /** From the root, with a final slash. Empty for the root itself. */
  folder: string;
  /** The names of its Markdown files. */
  names: string[];
  /** The folders in it, each given as `folder` is. */
  subfolders: string[];
}

/**
 * Each folder below `root` with its notes. Hidden folders and other symlinks are passed over. So is
 * a folder for which `known` gives its subfolders, though they are not.
 */
export function* noteFolders(
  root: string,
  env: Warner,
  start = "",
  known?: (folder: string) => string[] | undefined,
): Generator<NoteFolder> {
  const pending = [start];
  for (let folder = pending.pop(); folder !== undefined; folder = pending.pop()) {
    const inside = known?.(folder);
    if (inside) {
      for (const each of inside) pending.push(each);
      continue;
    }
    const names: string[] = [];
    const subfolders: string[] = [];
    try {
      const entries = unlessMissing(() => Deno.readDirSync(`${root}/${folder}`)) ?? [];
      for (const { name, isFile, isDirectory, isSymlink } of entries) {
        if (name.startsWith(".")) continue;
        if (isSymlink ? isLinkedMap(root, folder + name) : isDirectory && name !== "node_modules") {
          subfolders.push(`${folder}${name}/`);
        } else if (isFile && /\.md$/i.test(name)) names.push(name);
      }
    } catch (error) {
      if (!isExpected(error)) throw error;
      // The root of a drive has this folder, and it never holds notes.
      if (folder !== "lost+found/") env.warn(`Skipped "${folder}": ${explain(error)}`);
    }
    for (const each of subfolders) pending.push(each);
    if (names.length) yield { folder, names, subfolders };
  }
}

/** The path of each note below `start`, from `root`, in order. Conflict copies are left out. */
export function notePaths(root: string, env: Warner, start = ""): string[] {
  const folders = [...noteFolders(root, env, start)];
  return folders.flatMap(({ folder, names }) =>
    withoutConflictCopies(names).map((name) => folder + name)
  ).sort();
}
