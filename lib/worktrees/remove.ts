// Removes a plan's worktrees. What no commit holds is first moved aside, and the person is told.
import { Failure, unlessMissing } from "../base/errors.ts";
import { below, lastName, parentOf } from "../base/paths.ts";
import { runAsPerson } from "../base/programs.ts";
import { entryNames, listFolder, statOf } from "../base/read.ts";
import { listFiles, timestamp } from "../base/text.ts";
import { remove } from "../base/write.ts";
import { sessionsOf } from "../evidence/checkouts/checkouts.ts";
import { readEditLog } from "../evidence/checkouts/edit_log.ts";
import { outputsOf } from "../evidence/checkouts/outputs.ts";
import { gitAsPerson } from "../git/commit.ts";
import { isRebuilt } from "../git/ignored.ts";
import { gitPaths, tryGit } from "../git/run.ts";
import { noteHistory } from "../ledger/history.ts";
import type { Plan } from "../plans/state/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { CLIENT_FILES, listAllWorktrees, markerOf, MARKERS, type OwnWorktree } from "./layout.ts";
import { discardWorktree, isMade } from "./make.ts";

const LEFTOVERS = "leftovers";

/** The ignored files that have changed since the first set-up, apart from what tools make again. */
async function listIgnoredWork(worktree: OwnWorktree): Promise<string[]> {
  const list = async (...args: string[]): Promise<string[]> => {
    const command = ["ls-files", "-zoi", "--exclude-standard", ...args];
    return (await gitPaths(command, worktree.options)).filter((path) => !isRebuilt(path));
  };
  // The full list has every installed package's files, so it is made only if a folder needs it.
  const entries = await list("--directory");
  const hasFolder = entries.some((path) => path.endsWith("/"));
  const since = statOf(markerOf(worktree, "first-set-up"))?.mtime ?? 0;
  return (hasFolder ? await list() : entries).filter((path) => {
    // A file that was moved in keeps its mtime, and Deno gives a ctime in whole seconds.
    const { mtime, ctime } = Deno.lstatSync(`${worktree.root}/${path}`);
    return mtime! > since || ctime! > since;
  });
}

/** The files that differ from `commit`, and the ignored ones that may be somebody's work. */
async function listLeftovers(
  workspace: Workspace,
  plan: Plan,
  worktree: OwnWorktree,
  commit: string,
): Promise<string[]> {
  const { root, options } = worktree;
  const edited = sessionsOf(workspace, plan)
    .flatMap((id) => Object.keys(readEditLog(workspace, id)))
    .flatMap((path) => below(root, path) || []);
  const [changed, untracked, ignoredEdits, ignored] = await Promise.all([
    gitPaths(["diff", "-z", "--name-only", "--no-renames", commit, "--"], options),
    gitPaths(["ls-files", "-zo", "--exclude-standard"], options),
    tryGit(["check-ignore", "-z", "--stdin"], { ...options, input: edited.join("\0") }),
    listIgnoredWork(worktree),
  ]);
  const outputs = new Set(outputsOf(workspace, root));
  const all = new Set([
    ...changed,
    ...untracked.filter((path) => !outputs.has(path)),
    ...ignoredEdits.stdout.split("\0"),
    ...ignored,
  ]);
  return [...all].filter((path) => path && unlessMissing(() => Deno.lstatSync(`${root}/${path}`)));
}

/** A submodule's edits and commits are stored with the worktree, and would go with it. */
async function refuseSubmoduleWork({ root, host }: OwnWorktree): Promise<void> {
  if (!statOf(`${root}/.gitmodules`)) return;
  const script = "git status --porcelain; git rev-list -1 HEAD --branches --not --remotes --tags";
  const args = ["submodule", "-q", "foreach", "--recursive", script];
  if (!await gitAsPerson("read the submodules", args, { ...host, root })) return;
  throw new Failure(
    `Cannot remove the worktree "${root}": a submodule there has work that is on no remote.`,
  );
}

/** `commit` holds all that need not be kept. The default is the worktree's branch. */
export async function removeWorktree(
  workspace: Workspace,
  plan: Plan,
  worktree: OwnWorktree,
  commit = `refs/heads/${worktree.branch}`,
): Promise<void> {
  const { root, folder } = worktree;
  if (isMade(worktree)) {
    await refuseSubmoduleWork(worktree);
    const files = await listLeftovers(workspace, plan, worktree, commit);
    const time = timestamp(workspace.env.now()).replaceAll(":", "");
    const kept = `${parentOf(folder)}/${LEFTOVERS}/${time}/${below(parentOf(folder), root)}`;
    for (const path of files) {
      Deno.mkdirSync(parentOf(`${kept}/${path}`), { recursive: true });
      Deno.renameSync(`${root}/${path}`, `${kept}/${path}`);
    }
    listFiles(`In no commit, and kept in "${kept}"`, files).forEach(workspace.env.warn);
  } else if (!statOf(markerOf(worktree, "unfinished")) && entryNames(root).length) return;
  await discardWorktree(workspace, worktree);
}

/** Removes the worktrees of a closed plan whose work is committed. Its branches stay. */
export async function removeWorktrees(workspace: Workspace, plan: Plan): Promise<void> {
  const worktrees = listAllWorktrees(workspace, plan);
  if (!worktrees.length) return;
  for (const worktree of worktrees) {
    const { apart } = noteHistory(plan.history, lastName(worktree.folder));
    const commit = worktree.isMain ? undefined : apart?.trees[worktree.repos[0]].head ?? "HEAD";
    await removeWorktree(workspace, plan, worktree, commit);
  }
  const folder = parentOf(worktrees[0].folder);
  // An agent may have written beside the repos, and only what vaultgate put there is known to be spare.
  for (const set of new Set(worktrees.map((each) => each.folder))) {
    for (const { name, isSymlink } of listFolder(set)) {
      if (isSymlink || CLIENT_FILES.includes(name)) remove(`${set}/${name}`);
    }
  }
  for (const name of [MARKERS, ...CLIENT_FILES]) remove(`${folder}/${name}`);
  await runAsPerson(["find", folder, "-depth", "-type", "d", "-empty", "-delete"], {});
  const rest = entryNames(folder).filter((name) => name !== LEFTOVERS);
  if (rest.length) workspace.env.warn(`Files that are in no repo are kept in "${folder}".`);
}
