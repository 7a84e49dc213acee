// Applies an edit to other content of the same file, as a rebase would.
import { blobOf, type FileEdit, modeOf } from "./edits.ts";
import { type GitOptions, gitValue, tryGit } from "./run.ts";
import { LARGE_FILE, objectSizes, withScratch } from "./store.ts";

/** Each merge costs several runs of git. Past this many, files that need one count as changed. */
const MAX_MERGES = 200;

/** Gives `current` with the edit made to it, or `undefined` on a conflict or when content is not stored. */
export type ApplyEdit = (
  current: string,
  edit: Pick<FileEdit, "before" | "after">,
) => Promise<string | undefined>;

async function mergeBlobs(blobs: string[], options: GitOptions): Promise<string | undefined> {
  const sizes = await objectSizes(blobs, options);
  if (!blobs.every((blob) => (sizes.get(blob) ?? Infinity) <= LARGE_FILE)) return;
  return await withScratch(options, async (_, folder) => {
    const files = await Promise.all(blobs.map(async (blob, at) => {
      const { bytes } = await tryGit(["cat-file", "blob", blob], options);
      Deno.writeFileSync(`${folder}/${at}`, bytes ?? new Uint8Array());
      return `${folder}/${at}`;
    }));
    if ((await tryGit(["merge-file", "-q", ...files], options)).code !== 0) return;
    return await gitValue(["hash-object", "-w", "--no-filters", files[0]], options);
  });
}

/** `options` must come from `storeOptions`, since merged content is written to the store. */
export function createMerger(options: GitOptions): ApplyEdit {
  let merges = 0;
  return async (current, { before, after }) => {
    if (before === after) return current;
    if (current === before || current === after) return after;
    const sides = [current, before, after];
    if (!sides.every((side) => side.startsWith("100")) || merges++ >= MAX_MERGES) return;
    const blob = await mergeBlobs(sides.map(blobOf), options);
    return blob && `${modeOf(modeOf(current) === modeOf(before) ? after : current)} ${blob}`;
  };
}
