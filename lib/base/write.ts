import { explain, Failure, unlessMissing } from "./errors.ts";
import { lastName, parentOf, realTarget } from "./paths.ts";
import { MIB, NOTE_LIMIT, readTextFile, statOf, type TextFile } from "./read.ts";

export function encodeText({ text, encoding, bom }: TextFile): Uint8Array {
  const whole = bom ? `\uFEFF${text}` : text;
  if (encoding === "utf-8") return new TextEncoder().encode(whole);
  const view = new DataView(new ArrayBuffer(whole.length * 2));
  for (let index = 0; index < whole.length; index++) {
    view.setUint16(index * 2, whole.charCodeAt(index), encoding === "utf-16le");
  }
  return new Uint8Array(view.buffer);
}

export function writeAll(target: { writeSync(p: Uint8Array): number }, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length;) done += target.writeSync(bytes.subarray(done));
}

export function remove(path: string): void {
  unlessMissing(() => Deno.removeSync(path, { recursive: true }));
}

/**
 * Replaces a file so that a kill at any moment leaves the old content or the new, and returns once
 * it is on disk. The caller holds the lock that covers the file: the temporary name is fixed per
 * file, so that the next write clears what a killed one left.
 */
export function writeFile(path: string, content: string | Uint8Array, mode?: number): void {
  const target = realTarget(path);
  const folder = parentOf(target);
  const temporary = `${folder}/.${lastName(target).slice(-60)}.vaultgate-tmp`;
  const permissions = mode ?? statOf(target)?.mode ?? undefined;
  try {
    if (!statOf(folder)) Deno.mkdirSync(folder, { recursive: true });
    remove(temporary);
    using file = Deno.openSync(temporary, { write: true, createNew: true, mode: permissions });
    writeAll(file, typeof content === "string" ? new TextEncoder().encode(content) : content);
    if (permissions !== undefined) Deno.chmodSync(temporary, permissions & 0o7777);
    file.syncDataSync();
    Deno.renameSync(temporary, target);
    using directory = Deno.openSync(folder);
    directory.syncSync();
  } catch (error) {
    if (statOf(temporary)) remove(temporary);
    throw new Failure(`Cannot write "${target}": ${explain(error)}`, { cause: error });
  }
}

/**
 * Passes a file's text (`undefined` when it is missing) through `change`, and writes the result
 * in the file's own encoding. Returns whether anything changed. The caller holds the lock.
 */
export function updateText(
  path: string,
  change: (text: string | undefined) => string,
  limit = NOTE_LIMIT,
): boolean {
  const file = readTextFile(path, limit);
  const text = change(file?.text);
  if (text === file?.text) return false;
  const bytes = encodeText({ encoding: "utf-8", bom: false, ...file, text });
  if (bytes.length > limit) {
    throw new Failure(`Cannot write "${path}": it would pass the limit of ${limit / MIB} MiB.`);
  }
  writeFile(path, bytes);
  return true;
}

/** Writes a note that must be new. The caller holds the lock. */
export function createNote(path: string, text: string): void {
  updateText(path, (old) => {
    if (old === undefined) return text;
    throw new Failure(`Cannot create "${path}": it exists.`);
  });
}
