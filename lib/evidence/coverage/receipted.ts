// Which committed changes the receipts cover. It needs only the ledgers and the repo's own history.
import { type Apply, merger } from "../../git/carry.ts";
import { changedFiles, hunksOfEdit, patchId } from "../../git/diff.ts";
import { type FileEdit, isAbsent } from "../../git/edits.ts";
import type { GitOptions } from "../../git/run.ts";
import { withScratch } from "../../git/store.ts";
import type { ListedFile } from "../../ledger/events.ts";

/** Of a file's approved starting points, this many of the latest are tried as what a rebase left behind. */
const TRIED = 12;

type Change = Pick<ListedFile, "before" | "after" | "patch">;

/** The contents that approved changes lead to from `start`, or that they lead from, to it. */
function reachable(
  start: string,
  changes: Change[],
  [from, to]: ("before" | "after")[],
): Set<string> {
  const found = new Set([start]);
  for (const entry of found) {
    for (const change of changes) if (change[from] === entry) found.add(change[to]);
  }
  return found;
}

/** Whether the changes make up the edit, in an unbroken chain. */
export function leadsTo({ before, after }: Change, changes: Change[]): boolean {
  return reachable(before, changes, ["before", "after"]).has(after);
}

/**
 * Whether the edit is an approved change, made over other content. The approved blob is gone after a
 * rebase, so the other edits are taken out again, and what is left must have its id.
 */
async function isRebased(
  edit: Change,
  changes: Change[],
  apply: Apply,
  options: GitOptions,
): Promise<boolean> {
  for (const old of [...new Set(changes.map(({ before }) => before))].slice(-TRIED)) {
    const undone = await apply(edit.after, { before: edit.before, after: old });
    if (!undone || undone === old || !leadsTo({ before: old, after: undone }, changes)) continue;
    // Otherwise a file that also dropped upstream's edit would pass.
    if (await apply(undone, { before: old, after: edit.before }) === edit.after) return true;
  }
  const mode = edit.after.split(" ")[0];
  const patch = await patchId(await hunksOfEdit({ path: "", ...edit }, 3, options));
  return patch !== undefined &&
    changes.some((each) => each.patch === patch && each.after.startsWith(mode));
}

async function isCovered(edit: Change, changes: Change[], options: GitOptions): Promise<boolean> {
  if (leadsTo(edit, changes)) return true;
  if (!changes.length) return false;
  // Work may have been approved again on top of the rebased content.
  const ends = [...reachable(edit.after, changes, ["after", "before"])].slice(0, TRIED);
  return await withScratch(options, async (_, scratch) => {
    const apply = merger(scratch, options);
    for (const after of ends) {
      if (await isRebased({ before: edit.before, after }, changes, apply, options)) return true;
    }
    return false;
  });
}

/** The edits between two trees or commits that no unbroken chain of `receipts` leads to. */
export async function unreceipted(
  edits: FileEdit[],
  [from, to]: string[],
  receipts: ListedFile[],
  options: GitOptions,
): Promise<FileEdit[]> {
  const byPath = Map.groupBy(receipts, ({ path }) => path);
  const left = new Map<string, FileEdit>();
  for (const edit of edits) {
    if (!await isCovered(edit, byPath.get(edit.path) ?? [], options)) left.set(edit.path, edit);
  }
  // A rebase carries upstream's edit to a renamed file, which changes both of its names.
  const moves = left.size > 1 ? await changedFiles({ from, to, folder: "" }, options) : [];
  for (const { path, to: moved } of moves) {
    if (!moved || !left.has(path) || !left.has(moved)) continue;
    const changes = (byPath.get(path) ?? []).filter(({ after }) => isAbsent(after)).flatMap((
      { before },
    ) =>
      (byPath.get(moved) ?? []).filter((each) => isAbsent(each.before)).map(({ after }) => ({
        before,
        after,
      }))
    );
    const edit = { before: left.get(path)!.before, after: left.get(moved)!.after };
    if (await isCovered(edit, changes, options)) [path, moved].forEach((name) => left.delete(name));
  }
  return [...left.values()];
}
