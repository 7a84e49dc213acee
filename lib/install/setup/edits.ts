// Changes to the user's files are collected first and applied last, so that a refusal or a dry
// run changes nothing.
import type { Environment } from "../../base/environment.ts";
import { unlessFailed } from "../../base/errors.ts";
import { absolute, ancestors, below, parentOf, realTarget } from "../../base/paths.ts";
import { isFolder, listFolder, NOTE_LIMIT, readText, statOf } from "../../base/read.ts";
import { remove, updateText } from "../../base/write.ts";
import { type Manifest, readManifest } from "../../workspace/manifest.ts";

export const indent = (line: string): string => `  ${line}`;

/** A line with the items below it, or nothing when there are none. */
export function listUnder(lead: string, items: string[]): string[] {
  return items.length ? [lead, ...items.map(indent)] : [];
}

/** Removes those of the folders that are empty, the deepest first. */
export function removeEmptyFolders(paths: string[]): void {
  for (const path of paths.toSorted().reverse()) {
    if (isFolder(path) && !listFolder(path).length) Deno.removeSync(path);
  }
}

/** What one `init` or `uninstall` does to a workspace. */
export class Edits {
  /** Each file's new text, or null to delete it. */
  readonly files = new Map<string, string | null>();
  /** Each symlink's new target, or null to delete it. */
  readonly links = new Map<string, string | null>();
  /** What the user should know beyond the list of changes. */
  readonly notes: string[] = [];
  /** What the last `init` did here. */
  readonly previous?: Manifest;

  constructor(readonly root: string, readonly env: Environment) {
    this.previous = readManifest(root);
  }

  /** The name of a path in the manifest. */
  key(path: string): string {
    return below(this.root, path) ?? path;
  }

  /** The path of a name in the manifest or the config. */
  path(key: string): string {
    return absolute(this.root, key, this.env.home);
  }

  /** The file's text, with the changes so far. */
  read(path: string, limit = NOTE_LIMIT): string | undefined {
    return this.files.has(path) ? this.files.get(path) ?? undefined : readText(path, limit);
  }

  set(path: string, text: string | null): void {
    this.files.delete(path);
    if (text !== (readText(path, Infinity) ?? null)) this.files.set(path, text);
  }

  note(...lines: string[]): void {
    this.notes.push(...lines);
  }

  /** A line for each change. */
  list(): string[] {
    return [
      ...[...this.files].map(([path, text]) =>
        `${text === null ? "remove" : statOf(path) ? "update" : "create"} ${this.key(path)}`
      ),
      ...[...this.links].map(([path, target]) => `${target ? "link" : "remove"} ${this.key(path)}`),
    ];
  }

  /** The folders that applying would make. */
  newFolders(): string[] {
    return [...this.files, ...this.links].filter(([, text]) => text !== null)
      .flatMap(([path]) => [...ancestors(parentOf(path))])
      .filter((folder) => !statOf(folder)).map((folder) => this.key(folder));
  }

  apply(): void {
    for (const [path, text] of this.files) {
      if (text === null) remove(path);
      else updateText(realTarget(path), () => text, Infinity);
    }
    for (const [path, target] of this.links) {
      // The gates do not need the link, so a folder that cannot be written fails nothing else.
      unlessFailed(() => {
        remove(path);
        if (!target) return;
        Deno.mkdirSync(parentOf(path), { recursive: true });
        Deno.symlinkSync(target, path);
      }, (cause) => this.note(`Could not change the link "${path}". ${cause}`));
    }
  }
}
