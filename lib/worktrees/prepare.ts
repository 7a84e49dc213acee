// Brings a plan's worktrees to the state that its ledger records, after a first start, a kill or a
// deletion alike.
import { resolve } from "@std/path/posix/resolve";
import { Failure } from "../base/errors.ts";
import { below, isWithin, lastName, parentOf } from "../base/paths.ts";
import { runAsPerson } from "../base/programs.ts";
import { isFolder, statOf } from "../base/read.ts";
import { oneLine, someOf } from "../base/text.ts";
import { listNetChanges } from "../git/edits.ts";
import { commitAt } from "../git/log.ts";
import { findWorkTree, workTreeAt } from "../git/work_tree.ts";
import type { Committed, Returned } from "../ledger/events.ts";
import { isApart, listExecutorEdits, noteHistory } from "../ledger/history.ts";
import type { Plan, Step } from "../plans/state/plan.ts";
import { isOpen, stateOf } from "../plans/state/state.ts";
import { topOf } from "../plans/store/worktree_paths.ts";
import { changePlan } from "../workflow/recording/change_plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { listAllWorktrees, listOwnWorktrees, type OwnWorktree } from "./layout.ts";
import { isMade, makeWorktree } from "./make.ts";
import { explainWrongImports } from "./python.ts";
import { setUpWorktree } from "./set_up.ts";

const LOST = "Its worktree was deleted before its work was committed. Do the step again.";

/** The files of a step's work in the worktree that no commit holds. A killed executor's are not known by name. */
function listLostFiles(
  { history }: Plan,
  step: Step,
  { repos, folder, isMain }: OwnWorktree,
): string[] {
  const isThere = isApart(history, step.key) ? lastName(folder) === step.key : isMain;
  if (!isThere || !step.repos.some((repo) => repos.includes(repo))) return [];
  // A commit names no step if its step already had one.
  const isStepsOwn = ({ repo, steps }: Committed): boolean =>
    repos.includes(repo) && (steps.includes(step.key) || (isMain && !steps.length));
  const settled = history.entries.findLastIndex((entry) =>
    entry.kind === "committed"
      ? isStepsOwn(entry)
      : entry.kind === "returned" && entry.note === step.key && entry.text === LOST
  );
  const later = new Set(history.entries.slice(settled + 1));
  const ends = noteHistory(history, step.key).ends.filter((end) =>
    end.kind !== "review" && later.has(end)
  );
  const files = repos.flatMap((repo) =>
    listNetChanges(listExecutorEdits(ends, repo)).map((path) => `${repo}:${path}`)
  );
  return ends.some(({ trees }) => trees && !trees[repos[0]])
    ? [...files, "its partial edits"]
    : files;
}

/** Sends the steps whose uncommitted work went with a worktree back to an executor, and tells the person. */
async function reportLoss(workspace: Workspace, id: string, worktree: OwnWorktree): Promise<void> {
  const lost: string[] = [];
  const { plan } = await changePlan(workspace, id, ({ plan, steps }) => {
    const events = steps.flatMap(({ step, phase }): Returned[] => {
      const files = phase === "skipped" ? [] : listLostFiles(plan, step, worktree);
      if (!files.length) return [];
      lost.push(`${step.key} (${oneLine(someOf(files, 12))})`);
      return [{ kind: "returned", note: step.key, text: LOST, free: true }];
    });
    return { events };
  });
  const hasRun = worktree.isMain && isOpen(stateOf(plan)) &&
    worktree.repos.some((repo) => plan.history.workedRepos.has(repo));
  if (!lost.length && !hasRun) return;
  const loss = lost.length
    ? `The uncommitted work of ${lost.join(" and ")} was lost with it, and is done again.`
    : "All of its agents' work was committed.";
  workspace.env.warn(
    `The worktree "${worktree.root}" was gone, and is made again from ${worktree.branch}. ${loss}`,
  );
}

/** The commit for a worktree that is detached, or whose branch is not there. */
async function findCommit({ history }: Plan, worktree: OwnWorktree): Promise<string> {
  const { repos, hostOptions, branch, isMain } = worktree;
  const last = isMain ? history.commits.findLast(({ repo }) => repos.includes(repo)) : undefined;
  const wanted = last?.commit ?? history.start[repos[0]].head!;
  const commit = isMain && await commitAt(`refs/heads/${branch}`, hostOptions) ||
    await commitAt(wanted, hostOptions);
  if (commit) return commit;
  const missing = `the branch ${branch} and its commit ${wanted.slice(0, 10)}`;
  throw new Failure(
    `Cannot make the worktree of ${repos[0]}: ${missing} are not in this clone. Fetch them.`,
  );
}

/** Links the plan's other worktrees into a step's set, for paths that lead from one repo to another. */
async function linkSiblings(
  workspace: Workspace,
  plan: Plan,
  { folder }: OwnWorktree,
): Promise<void> {
  for (const other of listOwnWorktrees(workspace, plan.history.worktrees)) {
    const link = resolve(folder, below(other.folder, other.root)!);
    const isFree = isFolder(parentOf(link)) && !statOf(link) &&
      !isWithin(folder, findWorkTree(link)?.root ?? "/");
    // Deno makes a symlink only with access to every path.
    if (isFree) await runAsPerson(["ln", "-s", other.root, link], {});
  }
}

/** Makes those worktrees of the repos that are missing. `plan` may be as one step sees it. */
export async function restoreWorktrees(
  workspace: Workspace,
  plan: Plan,
  repos?: string[],
): Promise<OwnWorktree[]> {
  const worktrees = listOwnWorktrees(workspace, plan.history.worktrees, repos);
  for (const worktree of worktrees.filter((each) => !isMade(each))) {
    await reportLoss(workspace, plan.id, worktree);
    await makeWorktree(workspace, worktree, await findCommit(plan, worktree));
    if (!worktree.isMain) await linkSiblings(workspace, plan, worktree);
  }
  if (!plan.history.worktrees) return worktrees;
  Deno.mkdirSync(topOf(workspace, plan), { recursive: true });
  // The client lets an agent work in a folder outside its own only if that exists.
  for (const name of plan.newRepos) {
    await runAsPerson(["mkdir", "-p", `${workspace.root}/${name}`], {});
  }
  return worktrees;
}

/** Makes and sets up the worktrees of the repos. */
export async function prepareWorktrees(
  workspace: Workspace,
  plan: Plan,
  repos?: string[],
): Promise<void> {
  const worktrees = await restoreWorktrees(workspace, plan, repos);
  for (const worktree of worktrees) {
    const hasWork = worktree.repos.some((repo) => plan.history.workedRepos.has(repo));
    await setUpWorktree(workspace, worktree, { hasWork });
  }
  const problem = await explainWrongImports(workspace, plan, worktrees);
  if (problem) throw new Failure(`${problem} Or run with --here.`);
}

/** Removes the locks that a killed git left in the plan's worktrees. No agent may be at work there. */
export async function clearGitLocks(workspace: Workspace, plan: Plan): Promise<void> {
  for (const { root, host, branch, isMain } of listAllWorktrees(workspace, plan).filter(isMade)) {
    const locks = [
      ...["index", "HEAD"].map((name) => `${workTreeAt(root)!.gitDir}/${name}.lock`),
      ...isMain ? [`${host.commonDir}/refs/heads/${branch}.lock`] : [],
    ].filter(statOf);
    // Deno may not write in the person's repo.
    if (locks.length) await runAsPerson(["rm", "-f", ...locks], {});
  }
}
