import { Failure, unlessMissing } from "./failure.ts";

export const MIB = 1024 * 1024;
export const NOTE_LIMIT = 4 * MIB;
export const CONFIG_LIMIT = MIB;

/** A file's text, with its line endings as they are, and what it takes to write it back. */
export interface TextFile {
  text: string;
  encoding: "utf-8" | "utf-16le" | "utf-16be";
  bom: boolean;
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
export function decodeText(bytes: Uint8Array, path: string): TextFile {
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
