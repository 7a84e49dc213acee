// Tells whether a file has changed, without reading it.
import { isExpected } from "../../base/errors.ts";

/** How many numbers tell whether a note has changed. */
const STAMP_SIZE = 3;

/** For each note, its two times and its size. They stay numbers, as text for each would cost more than the stat. */
export function stampsOf(folder: string, names: string[]): Float64Array {
  const stamps = new Float64Array(names.length * STAMP_SIZE);
  for (let at = 0; at < names.length; at++) {
    try {
      const { mtime, ctime, size } = Deno.statSync(folder + names[at]);
      const changed = mtime?.getTime() ?? 0;
      // Where times are in whole seconds, a note that is this new could change again unseen.
      const settled = changed % 1000 !== 0 || Math.abs(Date.now() - changed) > 2000;
      stamps[at * STAMP_SIZE] = settled ? changed : -Date.now();
      stamps[at * STAMP_SIZE + 1] = ctime?.getTime() ?? 0;
      stamps[at * STAMP_SIZE + 2] = size;
    } catch (error) {
      // The reader meets the same error, and says why the note is skipped.
      if (!isExpected(error)) throw error;
    }
  }
  return stamps;
}

/** One of the stamps, as text. */
export function stampAt(stamps: Float64Array, at = 0): string {
  return stamps.subarray(at * STAMP_SIZE, (at + 1) * STAMP_SIZE).join(" ");
}
