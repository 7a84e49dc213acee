// Recognises a private file by its content, wherever it is moved or copied to.
import { digest } from "../../base/digest.ts";
import { unlessFailed } from "../../base/errors.ts";
import { listFolder, MIB, readBytes } from "../../base/read.ts";

/** Shorter content, such as `{}`, is in many files that have nothing to do with each other. */
const LEAST_BYTES = 8;
/** Each turn reads at most this much of a work tree's private files. */
const MAX_FILES = 500;
const MAX_BYTES = 16 * MIB;

/** A file's size and hash. One that is tiny, large or unreadable has none. */
export async function fingerprintOf(path: string): Promise<string | undefined> {
  const bytes = unlessFailed(() => readBytes(path));
  if (bytes && bytes.length >= LEAST_BYTES) return `${bytes.length} ${await digest(bytes.slice())}`;
}

/** The files at those paths, or below those that end in a slash. The shallowest come first. */
function* listShallowFirst(root: string, paths: string[]): Generator<string> {
  const queue = [...paths];
  for (const path of queue) {
    if (!path.endsWith("/")) yield path;
    else if (queue.length < paths.length + MAX_FILES) {
      for (const { name, isDirectory } of unlessFailed(() => listFolder(`${root}/${path}`)) ?? []) {
        queue.push(`${path}${name}${isDirectory ? "/" : ""}`);
      }
    }
  }
}

/** The path of each of those files, by its fingerprint. */
export async function fingerprintAll(
  root: string,
  paths: string[],
): Promise<Record<string, string>> {
  const found: Record<string, string> = {};
  let size = 0;
  for (const path of listShallowFirst(root, paths).take(MAX_FILES)) {
    const fingerprint = await fingerprintOf(`${root}/${path}`);
    if (!fingerprint) continue;
    found[fingerprint] = path;
    size += parseInt(fingerprint);
    if (size > MAX_BYTES) break;
  }
  return found;
}
