// Adapter: the part of `@std/fs/walk` that vaultgate uses, over Deno.readDirSync.

export interface WalkEntry extends Deno.DirEntry {
  path: string;
}

/** Yields what is below `root`, without following symlinks. */
export function* walkSync(root: string, options: { includeDirs: false }): Generator<WalkEntry> {
  for (const entry of Deno.readDirSync(root)) {
    const path = `${root}/${entry.name}`;
    if (entry.isDirectory) yield* walkSync(path, options);
    else yield { ...entry, path };
  }
}
