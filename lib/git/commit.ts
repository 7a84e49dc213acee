// The git commands that change the person's repo. They run with the person's own hooks, keys and
// credentials.
import type { Environment } from "../base/environment.ts";
import { Failure } from "../base/errors.ts";
import { lastWords, type ProgramOptions, runAsPerson } from "../base/programs.ts";
import { statOf } from "../base/read.ts";
import { findSecrets } from "../base/secrets.ts";
import { remove } from "../base/write.ts";
import { emptyTree } from "./edits.ts";
import { commitAt } from "./log.ts";
import { copyIndex, PATHS_FROM_STDIN } from "./snapshot.ts";
import type { StoreOwner } from "./store.ts";
import type { WorkTree } from "./work_tree.ts";

const NO_PROMPT = { GIT_TERMINAL_PROMPT: "0" };
const ASK_SECONDS = 30;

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

/**
 * Asks the remote whether a branch is its default one, and if so records that as a clone would have.
 * A remote that does not answer is left for the push to report.
 */
export async function recordIfDefaultBranch(
  workTree: WorkTree,
  remote: string,
  branch: string,
): Promise<boolean> {
  const { stdout } = await runAsPerson(["git", "ls-remote", "--symref", "--", remote, "HEAD"], {
    cwd: workTree.root,
    variables: NO_PROMPT,
    seconds: ASK_SECONDS,
  });
  if (!stdout.startsWith(`ref: refs/heads/${branch}\tHEAD`)) return false;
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
  message: string;
}

/**
 * Commits those paths and no others, and gives the commit, if anything differed. It works on a copy
 * of the index, so what the person has staged stays staged, and a kill leaves no lock in the repo.
 */
export async function commitPaths(
  store: StoreOwner,
  workTree: WorkTree,
  { present, removed, message }: CommitRequest,
): Promise<string | undefined> {
  if (!present.length && !removed.length) return;
  const options = { cwd: workTree.root, env: store.env };
  const parent = await commitAt("HEAD", options);
  const folder = Deno.makeTempDirSync({ dir: store.state, prefix: "commit-" });
  const variables = { GIT_INDEX_FILE: `${folder}/index` };
  const run = (args: string[], input?: string): Promise<string> =>
    gitAsPerson("commit", args, workTree, { input, variables });
  const updateIndex = (flags: string[], paths: string[]): Promise<string> =>
    run(["update-index", ...flags, "-z", "--stdin"], paths.map((path) => `${path}\0`).join(""));
  try {
    if (parent) {
      // The copy spares git from reading every file again.
      copyIndex(workTree, variables.GIT_INDEX_FILE);
      await run(["read-tree", "--reset", parent]);
    }
    await updateIndex(["--force-remove"], removed);
    await updateIndex(["--add", "--remove", "--replace"], present);
    if (await run(["diff", "--cached", "--name-only", "--ignore-submodules=none"])) {
      await run(["commit", "-q", "--cleanup=whitespace", "-F", "-"], message);
    }
  } finally {
    remove(folder);
  }
  const commit = await commitAt("HEAD", options);
  return commit === parent ? undefined : commit;
}

/** Makes the person's index agree with the last commit on those paths. */
export async function resetIndex(workTree: WorkTree, paths: string[]): Promise<void> {
  if (!paths.length) return;
  const args = ["--literal-pathspecs", "reset", "-q", ...PATHS_FROM_STDIN];
  await gitAsPerson("update the index", args, workTree, { input: paths.join("\0") });
}
