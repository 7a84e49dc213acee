// Commits some files and leaves the person's others as they are. The index is brought in line before
// the commit, so that neither a lock nor a kill can leave an index that would undo it.
import { personsVariables } from "../base/environment.ts";
import { Failure, warnOnFailure } from "../base/errors.ts";
import { oneLine, someOf } from "../base/text.ts";
import { checkoutsOf } from "../evidence/checkouts/checkouts.ts";
import { snapshotCheckout } from "../evidence/checkouts/snapshots.ts";
import { withOwnVirtualEnv } from "../evidence/checks/variables.ts";
import { rescueLostWork } from "../evidence/safety/lost_work.ts";
import { keepLostFiles, type LostFile } from "../evidence/safety/rescues.ts";
import { readWorkState } from "../evidence/safety/shell_watch.ts";
import { commitPaths, type CommitRequest, gitAsPerson, setIndexEntries } from "../git/commit.ts";
import { blobOf, editsBetween, type FileEdit, isAbsent } from "../git/edits.ts";
import { combineVersions, findSharedLines } from "../git/lines.ts";
import { commitAt } from "../git/log.ts";
import type { GitOptions } from "../git/run.ts";
import { readStatus } from "../git/status.ts";
import { copyBlobs } from "../git/store.ts";
import { listStaged } from "../git/uncommitted.ts";
import type { Target } from "./target.ts";

/** Paths, each with its content in the index. */
type Entries = [string, string][];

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
async function stageEdits(target: Target, edits: FileEdit[]): Promise<Entries> {
  const { workspace, workTree, options } = target;
  const staged = await listStaged(options);
  const entries: Entries = [];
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

/** Gives a commit's edits. Undoes it and throws if a hook added the user's uncommitted files. */
async function undoIfForeign(
  { workTree, branch, options }: Target,
  commit: string,
  foreign: Set<string>,
  parts: Entries,
): Promise<FileEdit[]> {
  const parent = await commitAt(`${commit}^`, options);
  const edits = await editsBetween(parent, commit, options);
  const added = edits.map(({ path }) => path).filter((path) => foreign.has(path));
  // A hook that adds a file again takes it whole, with the lines that were to stay behind.
  for (const [path, entry] of parts) {
    if (!edits.some((edit) => edit.path === path && edit.after !== entry)) continue;
    const diff = ["--literal-pathspecs", "diff", "--name-only", commit, "--", path];
    if (!await gitAsPerson("read the commit", diff, workTree)) added.push(path);
  }
  if (!added.length) return edits;
  const ref = `refs/heads/${branch}`;
  const args = parent ? ["update-ref", ref, parent, commit] : ["update-ref", "-d", ref];
  await gitAsPerson("take the commit back", args, workTree);
  const names = oneLine(someOf(added, 8));
  throw new Failure(
    `Cannot commit in "${workTree.root}": a commit hook added changes that are not the plan's: ` +
      `${names}. The commit was taken back. Commit or stash your own changes first.`,
  );
}

/** The entries that differ between what was staged for a commit and what its hooks made of it. */
function listHookChanges(staged: FileEdit[], committed: FileEdit[]): Entries {
  const expected = new Map(staged.map(({ path, after }) => [path, after]));
  const actual = new Map(staged.map(({ path, before }) => [path, before]));
  for (const { path, after } of committed) actual.set(path, after);
  return [...actual].filter(([path, entry]) => expected.get(path) !== entry);
}

/**
 * Hooks such as pre-commit and lint-staged set the other uncommitted edits aside while they run.
 * This gives a function that rescues those of `paths` which a hook has not put back.
 */
async function watchPersonsFiles(
  { workspace, plan, workTree }: Target,
  paths: Set<string>,
): Promise<() => Promise<void>> {
  if (!paths.size || plan.history.worktrees) return () => Promise.resolve();
  const checkouts = checkoutsOf(workspace, plan).filter((each) =>
    each.workTree.root === workTree.root
  );
  const since = workspace.env.now().getTime();
  const states = await Promise.all(checkouts.map((each) => readWorkState(workspace, each)));
  return async () => {
    for (const [at, checkout] of checkouts.entries()) {
      await rescueLostWork(workspace, checkout, {
        cause: "A commit hook that did not finish left out uncommitted work",
        since,
        before: states[at],
        after: await snapshotCheckout(workspace, checkout),
        findWorkIn: ({ path, entry }) => paths.has(path) ? entry : undefined,
      });
    }
  };
}

/** Commits what `request` names and nothing else, and gives whether anything differed. */
export async function commitOnly(target: Target, request: CommitRequest): Promise<boolean> {
  const { workspace, workTree } = target;
  const { present, removed, entries = [] } = request;
  const uncommitted = await readStatus({ cwd: workTree.root, env: workspace.env });
  const partial = new Set(entries.map(([path]) => path));
  const foreign = new Set(uncommitted.map(({ path }) => path))
    .difference(new Set([...present, ...removed, ...partial]));
  const rescue = await watchPersonsFiles(target, foreign.union(partial));
  let staged: FileEdit[] = [];
  // If the commit fails, the index gets back what it had. Otherwise it gets what the hooks changed.
  let corrections: Entries = [];
  try {
    const forHooks = withOwnVirtualEnv(workspace, workTree.root, personsVariables());
    const commit = await commitPaths(
      workspace,
      workTree,
      { ...request, forHooks },
      async (edits) => {
        staged = edits;
        corrections = await stageEdits(target, edits);
      },
    );
    corrections = commit
      ? listHookChanges(staged, await undoIfForeign(target, commit, foreign, entries))
      : [];
    return commit !== undefined;
  } catch (error) {
    await warnOnFailure(workspace.env, "Cannot tell whether uncommitted work was lost.", rescue);
    throw error;
  } finally {
    const correct = (): Promise<void> => setIndexEntries(workTree, corrections);
    await warnOnFailure(workspace.env, "The index is out of date.", correct);
  }
}
