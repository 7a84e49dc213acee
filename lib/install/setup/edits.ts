// Changes to the user's files are collected first and applied last, so that a refusal or a dry
// run changes nothing.
import { dirname } from "@std/path/posix/dirname";
import { resolve } from "@std/path/posix/resolve";
import { unlessFailed } from "../../base/errors.ts";
import { ancestors, below, realTarget } from "../../base/paths.ts";
import { listFolder, NOTE_LIMIT, readText, statOf } from "../../base/read.ts";
import { remove, updateText } from "../../base/write.ts";

export class Edits {
  /** Each file's new text, or null to delete it. */
  private readonly pending = new Map<string, string | null>();
  /** Each symlink's new target, or null to delete it. */
  private readonly links = new Map<string, string | null>();
  /** What the user should know about files that were left as they are. */
  readonly notes: string[] = [];

  constructor(readonly root: string) {}

  /** The name of a path in the manifest. */
  key(path: string): string {
    return below(this.root, path) ?? path;
  }

  path(key: string): string {
    return resolve(this.root, key);
  }

  /** The file's text, with the changes so far. */
  read(path: string, limit = NOTE_LIMIT): string | undefined {
    return this.pending.has(path) ? this.pending.get(path) ?? undefined : readText(path, limit);
  }

  set(path: string, text: string | null): void {
    this.pending.delete(path);
    if (text !== (readText(path, Infinity) ?? null)) this.pending.set(path, text);
  }

  /** The new text of each file that is to be written below a folder. */
  textsBelow(folder: string): Record<string, string> {
    return Object.fromEntries(
      [...this.pending].flatMap(([path, text]) =>
        text && below(folder, path) ? [[path, text]] : []
      ),
    );
  }

  link(path: string, target: string | null): void {
    this.links.set(path, target);
  }

  /** A line for each change. */
  list(): string[] {
    return [
      ...[...this.pending].map(([path, text]) =>
        `${text === null ? "remove" : statOf(path) ? "update" : "create"} ${this.key(path)}`
      ),
      ...[...this.links].map(([path, target]) => `${target ? "link" : "remove"} ${this.key(path)}`),
    ];
  }

  /** The folders that applying would make. */
  newFolders(): string[] {
    const written = [...this.pending, ...this.links].filter(([, text]) => text !== null);
    return [...new Set(written.flatMap(([path]) => [...ancestors(dirname(path))]))]
      .filter((folder) => !statOf(folder)).map((folder) => this.key(folder));
  }

  apply(): void {
    for (const [path, text] of this.pending) {
      if (text === null) remove(path);
      else updateText(realTarget(path), () => text, Infinity);
    }
    for (const [path, target] of this.links) {
      // The gates do not need the link, so a folder that cannot be written fails nothing else.
      unlessFailed(() => {
        remove(path);
        if (!target) return;
        Deno.mkdirSync(dirname(path), { recursive: true });
        Deno.symlinkSync(target, path);
      }, (cause) => this.notes.push(`Could not change the link "${path}". ${cause}`));
    }
  }

  /** Removes those of the folders that are empty, the deepest first. */
  prune(folders: string[]): void {
    for (const path of folders.map((key) => this.path(key)).sort().reverse()) {
      if (statOf(path) && !listFolder(path).length) Deno.removeSync(path);
    }
  }
}
