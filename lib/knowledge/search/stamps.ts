// Tells whether a file has changed, without reading it.
import { unlessFailed } from "../../base/errors.ts";

/** How many numbers tell whether a note has changed. */
const STAMP_SIZE = 3;

/** For each note, its two times and its size. They stay numbers, as text for each would cost more than the stat. */
export function stampsOf(folder: string, names: string[]): Float64Array {
  const stamps = new Float64Array(names.length * STAMP_SIZE);
  for (let at = 0; at < names.length; at++) {
    // After an error the reader meets the same one, and says why the note is skipped.
    const info = unlessFailed(() => Deno.statSync(folder + names[at]));
    if (!info) continue;
    const changed = info.mtime?.getTime() ?? 0;
    // Where times are in whole seconds, a note that is this new could change again unseen.
    const settled = changed % 1000 !== 0 || Math.abs(Date.now() - changed) > 2000;
    stamps[at * STAMP_SIZE] = settled ? changed : -Date.now();
    stamps[at * STAMP_SIZE + 1] = info.ctime?.getTime() ?? 0;
    stamps[at * STAMP_SIZE + 2] = info.size;
  }
  return stamps;
}

/** One of the stamps, as text. */
export function stampAt(stamps: Float64Array, at = 0): string {
  return stamps.subarray(at * STAMP_SIZE, (at + 1) * STAMP_SIZE).join(" ");
}
