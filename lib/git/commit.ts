// The git commands that change the person's repo. They run with the person's own hooks, keys and
// credentials.
import type { Environment } from "../base/environment.ts";
import { explain, Failure } from "../base/errors.ts";
import { lastWords, type ProgramOptions, runAsPerson } from "../base/programs.ts";
import { statOf } from "../base/read.ts";
import { findSecrets } from "../base/secrets.ts";
import { remove } from "../base/write.ts";
import { emptyTree, type FileEdit, isAbsent, setEntries } from "./edits.ts";
import { commitAt } from "./log.ts";
import { gitPaths } from "./run.ts";
import { clearSkipFlags, copyIndex } from "./snapshot.ts";
import type { StoreOwner } from "./store.ts";
import { listIndexEdits } from "./uncommitted.ts";
import type { WorkTree } from "./work_tree.ts";

const NO_PROMPT = { GIT_TERMINAL_PROMPT: "0" };
const ASK_SECONDS = 30;
const HOOK_LINES = 40;
const LOCK_WAIT_MS = 10_000;
const LOCK_POLL_MS = 200;

/** The refs that exist during each operation. With reftable they are not files. */
const OPERATIONS = { MERGE_HEAD: "merge", CHERRY_PICK_HEAD: "cherry-pick", REVERT_HEAD: "revert" };

export async function findOperationUnderWay(
  { gitDir, root }: WorkTree,
  env: Environment,
): Promise<string | undefined> {
  if (["rebase-merge", "rebase-apply"].some((folder) => statOf(`${gitDir}/${folder}`))) {
    return "rebase";
  }
  for (const [ref, operation] of Object.entries(OPERATIONS)) {
    if (await commitAt(ref, { cwd: root, env })) return operation;
  }
}

/** Runs git with the user's environment. `doing` completes the error message "Cannot ...". */
export async function gitAsPerson(
  doing: string,
  args: string[],
  { root }: WorkTree,
  { input, variables, seconds }: Partial<ProgramOptions> = {},
): Promise<string> {
  const result = await runAsPerson(["git", ...args], {
    cwd: root,
    input,
    seconds,
    variables: { ...NO_PROMPT, ...variables },
  });
  if (result.code === 0) return result.stdout.trim();
  throw new Failure(`Cannot ${doing} in "${root}":\n${findSecrets(lastWords(result)).text}`);
}

/** The name of the remote's default branch, if the remote answers in time. */
export async function askDefaultBranch(
  cwd: string,
  remote: string,
  seconds: number,
): Promise<string | undefined> {
  const words = ["git", "ls-remote", "--symref", "--", remote, "HEAD"];
  const { stdout } = await runAsPerson(words, { cwd, variables: NO_PROMPT, seconds });
  return /^ref: refs\/heads\/(\S+)\tHEAD/.exec(stdout)?.[1];
}

/**
 * Asks the remote whether a branch is its default one, and if so records that as a clone would have.
 * A remote that does not answer is left for the push to report.
 */
export async function recordIfDefaultBranch(
  workTree: WorkTree,
  remote: string,
  branch: string,
): Promise<boolean> {
  if (await askDefaultBranch(workTree.root, remote, ASK_SECONDS) !== branch) return false;
  const doing = `record the trunk of ${remote}`;
  const tracking = `refs/remotes/${remote}`;
  const refspec = `+refs/heads/${branch}:${tracking}/${branch}`;
  await gitAsPerson(doing, ["fetch", "-q", "--no-tags", "--", remote, refspec], workTree);
  await gitAsPerson(doing, ["symbolic-ref", `${tracking}/HEAD`, `${tracking}/${branch}`], workTree);
  return true;
}

/** Moves to a branch at the present commit. No file is touched, so nothing can be lost. */
export async function switchToNewBranch(
  workTree: WorkTree,
  branch: string,
  env: Environment,
): Promise<void> {
  const ref = `refs/heads/${branch}`;
  const run = (...args: string[]): Promise<string> =>
    gitAsPerson(`start the branch ${branch}`, args, workTree);
  const options = { cwd: workTree.root, env };
  // A new repo's trunk needs a commit, for the branch to be merged into.
  if (!await commitAt("HEAD", options)) {
    const first = await run("commit-tree", "-m", "Start", await emptyTree(options));
    await run("update-ref", "HEAD", first);
  }
  if (!await commitAt(ref, options)) await run("branch", "--no-track", branch);
  await run("symbolic-ref", "-m", `checkout: moving to ${branch}`, "HEAD", ref);
}

export interface CommitRequest {
  /** The paths to commit as they are in the work tree, from its top. */
  present: string[];
  removed: string[];
  /** Other content to commit, by path. Its blobs must be in the repo. */
  entries?: [string, string][];
  message: string;
  /** Variables for the repo's hooks. */
  forHooks?: Record<string, string>;
}

function joinPaths(paths: string[]): string {
  return paths.map((path) => `${path}\0`).join("");
}

function formatEntries(entries: [string, string][]): string {
  return joinPaths(entries.map(([path, entry]) => `${entry}\t${path}`));
}

/** A commit that one of the repo's hooks refused. */
export class HookRefusal extends Failure {}

async function runCommit(
  { root }: WorkTree,
  input: string,
  variables: Record<string, string>,
): Promise<void> {
  const args = ["git", "commit", "-q", "--cleanup=whitespace", "-F", "-"];
  const result = await runAsPerson(args, {
    cwd: root,
    input,
    variables: { ...NO_PROMPT, NO_COLOR: "1", ...variables },
  });
  if (!result.code) return;
  // Git exits with 1 for a hook, and with 128 for its own errors, such as a missing identity.
  const Cause = result.code === 1 ? HookRefusal : Failure;
  throw new Cause(
    `Cannot commit in "${root}":\n${findSecrets(lastWords(result, HOOK_LINES)).text}`,
  );
}

/**
 * Commits those paths and no others, and gives the commit, if anything differed. It works on a copy
 * of the index, so what the person has staged stays staged, and a kill leaves no lock in the repo.
 * `prepare` is given the edits just before they are committed.
 */
export async function commitPaths(
  store: StoreOwner,
  workTree: WorkTree,
  { present, removed, entries = [], message, forHooks }: CommitRequest,
  prepare?: (edits: FileEdit[]) => Promise<void>,
): Promise<string | undefined> {
  if (!present.length && !removed.length && !entries.length) return;
  const options = { cwd: workTree.root, env: store.env };
  const parent = await commitAt("HEAD", options);
  const folder = Deno.makeTempDirSync({ dir: store.state, prefix: "commit-" });
  const variables = { GIT_INDEX_FILE: `${folder}/index` };
  const onCopy = { ...options, variables };
  const run = (args: string[], input?: string): Promise<string> =>
    gitAsPerson("commit", args, workTree, { input, variables });
  try {
    if (parent) {
      // The copy spares git from reading every file again.
      copyIndex(workTree, variables.GIT_INDEX_FILE);
      await run(["read-tree", "--reset", parent]);
    }
    // Git passes over a file with one of these flags, and says nothing.
    const wanted = new Set([...present, ...removed]);
    const listed = await gitPaths(["ls-files", "-vz"], onCopy);
    await clearSkipFlags(workTree, listed.filter((line) => wanted.has(line.slice(2))), onCopy);
    await run(["update-index", "--force-remove", "-z", "--stdin"], joinPaths(removed));
    await run(
      ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"],
      joinPaths(present),
    );
    await setEntries(entries, onCopy);
    const edits = await listIndexEdits(parent ?? await emptyTree(options), onCopy);
    if (edits.length) {
      await prepare?.(edits);
      await runCommit(workTree, message, { ...forHooks, ...variables });
    }
  } finally {
    remove(folder);
  }
  const commit = await commitAt("HEAD", options);
  return commit === parent ? undefined : commit;
}

/** Waits a while for another program, such as an editor, to let go of the index. */
async function updateIndex(workTree: WorkTree, flags: string[], input: string): Promise<void> {
  const deadline = Date.now() + LOCK_WAIT_MS;
  while (input) {
    try {
      await gitAsPerson("update the index", ["update-index", ...flags], workTree, { input });
      return;
    } catch (error) {
      if (!explain(error).includes("index.lock")) throw error;
      if (Date.now() > deadline) {
        throw new Failure(
          `Cannot update the index of "${workTree.root}": another program holds ` +
            `"${workTree.gitDir}/index.lock". Close it, or delete that file if none is running.`,
        );
      }
      await new Promise((resolve) => setTimeout(resolve, LOCK_POLL_MS));
    }
  }
}

/** Sets paths to entries in the person's index. A file that git was told to pass over stays so. */
export async function setIndexEntries(
  workTree: WorkTree,
  entries: [string, string][],
): Promise<void> {
  if (!entries.length) return;
  const kept = new Set(entries.filter(([, entry]) => !isAbsent(entry)).map(([path]) => path));
  const listed = (await gitAsPerson("read the index", ["ls-files", "-vz"], workTree)).split("\0");
  await updateIndex(workTree, ["-z", "--index-info"], formatEntries(entries));
  for (
    const [flag, tag] of [["--assume-unchanged", /^[hs]/], ["--skip-worktree", /^[Ss]/]] as const
  ) {
    const paths = listed.filter((line) => tag.test(line)).map((line) => line.slice(2));
    await updateIndex(
      workTree,
      [flag, "-z", "--stdin"],
      joinPaths(paths.filter((path) => kept.has(path))),
    );
  }
}
