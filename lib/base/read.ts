import { Failure, unlessMissing, type Warner, warnOnFailure } from "./errors.ts";
import { ancestors } from "./paths.ts";

export const MIB = 1024 * 1024;
export const NOTE_LIMIT = 4 * MIB;
export const CONFIG_LIMIT = MIB;

/** A file's text, with its line endings as they are, and what it takes to write it back. */
export interface TextFile {
  text: string;
  encoding: "utf-8" | "utf-16le" | "utf-16be";
  bom: boolean;
}

/** Runs a file operation, and gives `undefined` when the system forbids it, as in `lost+found`. */
export function unlessDenied<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof Deno.errors.PermissionDenied)) throw error;
  }
}

export function statOf(path: string): Deno.FileInfo | undefined {
  return unlessMissing(() => Deno.statSync(path));
}

export function isFolder(path: string): boolean {
  return statOf(path)?.isDirectory ?? false;
}

/** A folder's entries by name. A missing folder has none. */
export function listFolder(path: string): Deno.DirEntry[] {
  const entries = unlessMissing(() => [...Deno.readDirSync(path)]) ?? [];
  return entries.sort((a, b) => a.name < b.name ? -1 : 1);
}

export function entryNames(path: string): string[] {
  return listFolder(path).map(({ name }) => name);
}

/** The names of the folders in a folder, in order. Symlinks are not among them. */
export function folderNames(path: string): string[] {
  return listFolder(path).filter(({ isDirectory }) => isDirectory).map(({ name }) => name);
}

/** A regular file's bytes, or `undefined` when nothing is there. */
export function readBytes(path: string, limit = NOTE_LIMIT): Uint8Array | undefined {
  const info = statOf(path);
  if (!info) return;
  if (!info.isFile) throw new Failure(`Cannot read "${path}": it is not a regular file.`);
  if (info.size > limit) {
    throw new Failure(`Cannot read "${path}": it is over the limit of ${limit / MIB} MiB.`);
  }
  return unlessMissing(() => Deno.readFileSync(path));
}

function encodingOf(bytes: Uint8Array): Omit<TextFile, "text"> {
  const [first, second, third] = bytes;
  if (first === 0xff && second === 0xfe) return { encoding: "utf-16le", bom: true };
  if (first === 0xfe && second === 0xff) return { encoding: "utf-16be", bom: true };
  if (first && second === 0) return { encoding: "utf-16le", bom: false };
  if (first === 0 && second) return { encoding: "utf-16be", bom: false };
  return { encoding: "utf-8", bom: first === 0xef && second === 0xbb && third === 0xbf };
}

/** Decodes UTF-8 or UTF-16. Other bytes are refused, since they could not be written back. */
function decodeText(bytes: Uint8Array, path: string): TextFile {
  const form = encodingOf(bytes);
  try {
    return { ...form, text: new TextDecoder(form.encoding, { fatal: true }).decode(bytes) };
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new Failure(`Cannot read "${path}": it is not UTF-8 text. Save it as UTF-8.`);
  }
}

export function readTextFile(path: string, limit = NOTE_LIMIT): TextFile | undefined {
  const bytes = readBytes(path, limit);
  return bytes && decodeText(bytes, path);
}

export function readText(path: string, limit = NOTE_LIMIT): string | undefined {
  return readTextFile(path, limit)?.text;
}

/** Decodes any bytes. Text that is not Unicode is taken as Windows-1252, the usual other kind. */
function decodeAny(bytes: Uint8Array, whole: boolean): string {
  const { encoding } = encodingOf(bytes);
  const text = new TextDecoder(encoding).decode(bytes, { stream: !whole });
  const legacy = encoding === "utf-8" && text.includes("\uFFFD") && !/[^\0-\x7f\uFFFD]/.test(text);
  return legacy ? new TextDecoder("windows-1252").decode(bytes) : text;
}

/** A note's text in any encoding. A note that cannot be read is skipped, with a warning. */
export function readLenient(path: string, env: Warner): string | undefined {
  const bytes = warnOnFailure(env, "Skipped a note.", () => readBytes(path));
  return bytes && decodeAny(bytes, true);
}

/** The text of a file's first `size` bytes. Anything but a regular file reads as empty. */
export function readStart(path: string, size: number): string | undefined {
  const info = statOf(path);
  if (!info?.isFile) return info && "";
  using file = Deno.openSync(path);
  const bytes = new Uint8Array(Math.min(size, info.size));
  let done = 0;
  for (let read; done < bytes.length && (read = file.readSync(bytes.subarray(done)));) done += read;
  return decodeAny(bytes.subarray(0, done), done === info.size);
}

/** Standard input as text. `name` is what errors call it. */
export function readInput(limit: number, name = "the input"): string {
  let bytes = new Uint8Array(16 * 1024);
  let size = 0;
  for (let read; (read = Deno.stdin.readSync(bytes.subarray(size))) !== null;) {
    size += read;
    if (size > limit) {
      throw new Failure(`Cannot read ${name}: it is over the limit of ${limit / MIB} MiB.`);
    }
    if (size === bytes.length) bytes = new Uint8Array(bytes.buffer.transfer(size * 2));
  }
  return decodeText(bytes.subarray(0, size), name).text;
}

export function isInGit(folder: string): boolean {
  return ancestors(folder).some((each) => statOf(`${each}/.git`));
}
