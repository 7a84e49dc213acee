// Brings the person's index in line with a commit that vaultgate makes. That is done before the
// commit, so that neither a lock nor a kill can leave an index that would undo it.
import { keepLostFiles, type LostFile } from "../evidence/safety/rescues.ts";
import { setIndexEntries } from "../git/commit.ts";
import { blobOf, type FileEdit, isAbsent } from "../git/edits.ts";
import { combineVersions, findSharedLines } from "../git/lines.ts";
import type { GitOptions } from "../git/run.ts";
import { copyBlobs, storeOptions } from "../git/store.ts";
import { listStaged } from "../git/uncommitted.ts";
import type { WorkTree } from "../git/work_tree.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** The entry for a file's new commit, with what the person has staged of it kept on top if it can be. */
async function chooseEntry(
  { before, after }: FileEdit,
  staged: string,
  options: GitOptions,
): Promise<string | undefined> {
  if (staged === after || isAbsent(staged)) return after;
  const combined = await combineVersions(before, [staged, after], options);
  if (combined) return combined;
  const shared = await findSharedLines({ base: before, version: staged }, [staged, after], options);
  if (shared?.[0].size && shared[0].isSubsetOf(shared[1])) return after;
}

/** Stages the edits, and gives the entries that the index had for them. */
export async function stageEdits(
  workspace: Workspace,
  workTree: WorkTree,
  edits: FileEdit[],
): Promise<[string, string][]> {
  const options = await storeOptions(workspace, workTree);
  const staged = await listStaged(options);
  const entries: [string, string][] = [];
  const combined: string[] = [];
  const lost: LostFile[] = [];
  for (const edit of edits) {
    const { path, after } = edit;
    const entry = staged[path] ? await chooseEntry(edit, staged[path], options) : after;
    if (!entry) lost.push({ path, entry: staged[path], staged: true });
    else if (entry !== after) combined.push(blobOf(entry));
    entries.push([path, entry ?? after]);
  }
  await keepLostFiles(workspace, workTree, "The plan's commit replaced staged work", lost);
  await copyBlobs(combined, `${workTree.commonDir}/objects`, options);
  await setIndexEntries(workTree, entries);
  return edits.map(({ path, before }) => [path, staged[path] ?? before]);
}
