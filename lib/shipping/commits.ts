// Commits a plan's files on its branch, for `plan:ship` and for each step of `plan:run`.
import { Failure } from "../base/errors.ts";
import { isFolder } from "../base/read.ts";
import { clip, oneLine, someOf } from "../base/text.ts";
import { baseSetting } from "../evidence/checkouts/destination.ts";
import {
  commitPaths,
  type CommitRequest,
  gitAsPerson,
  resetIndex,
  switchToNewBranch,
} from "../git/commit.ts";
import { editsBetween, emptyTree, hasEntry } from "../git/edits.ts";
import { commitAt, mergeBase } from "../git/log.ts";
import type { Committed } from "../ledger/events.ts";
import type { History } from "../ledger/history.ts";
import { titleOf } from "../markdown/sections.ts";
import { stepNumber, stepSlug } from "../plans/notes/files.ts";
import { statedDoneWhen } from "../plans/notes/step_fields.ts";
import { hasWorktree, type Plan, type Step, worktreesOf } from "../plans/state/plan.ts";
import { changePlan } from "../workflow/recording/change_plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { findPlanBranches, type PlanBranch } from "./branches.ts";
import { publicMessage } from "./public_text.ts";

/** The tip of the plan's branch, if that branch exists and is not at the checked-out commit. */
export async function findTipElsewhere(work: PlanBranch): Promise<string | undefined> {
  if (work.branch === work.current) return;
  const tip = await commitAt(`refs/heads/${work.branch}`, work.options);
  return tip === work.now.head ? undefined : tip;
}

export function branchInTheWay({ workTree, branch, current }: PlanBranch): Failure {
  return new Failure(
    `Cannot commit in "${workTree.root}": the branch ${branch} exists, and ${current} is checked out. ` +
      `Switch to it, or rename it if it is not this plan's.`,
  );
}

export async function recordBaseBranch({ workTree, branch, base }: PlanBranch): Promise<void> {
  await gitAsPerson("record the base", ["config", baseSetting(branch), base!], workTree);
}

async function enterBranch(workspace: Workspace, work: PlanBranch): Promise<void> {
  const { workTree, current, branch } = work;
  if (branch === current) return;
  if (await findTipElsewhere(work)) throw branchInTheWay(work);
  await recordBaseBranch(work);
  await switchToNewBranch(workTree, branch, workspace.env);
  work.current = branch;
}

/** Gives a commit's files. Undoes it and throws if a hook added the user's uncommitted files. */
async function undoIfForeign(
  { workTree, branch, options }: PlanBranch,
  commit: string,
  wanted: string[],
  others: Set<string>,
): Promise<string[]> {
  const parent = await commitAt(`${commit}^`, options);
  const edits = await editsBetween(parent ?? await emptyTree(options), commit, options);
  const held = edits.map(({ path }) => path);
  const foreign = [...others.intersection(new Set(held)).difference(new Set(wanted))];
  if (!foreign.length) return held;
  const ref = `refs/heads/${branch}`;
  const args = parent ? ["update-ref", ref, parent, commit] : ["update-ref", "-d", ref];
  await gitAsPerson("take the commit back", args, workTree);
  const names = oneLine(someOf(foreign, 8));
  throw new Failure(
    `Cannot commit in "${workTree.root}": a commit hook added files that are not the plan's: ` +
      `${names}. The commit was taken back. Commit or stash those files first.`,
  );
}

export async function commitOnly(
  workspace: Workspace,
  work: PlanBranch,
  request: CommitRequest,
): Promise<boolean> {
  const wanted = [...request.present, ...request.removed];
  const status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];
  const args = ["--no-optional-locks", ...status, "--branch"];
  const uncommitted = await gitAsPerson("read the status", args, work.workTree);
  const others = new Set(uncommitted.split("\0").slice(1).map((line) => line.slice(3)));
  const commit = await commitPaths(workspace, work.workTree, request);
  const held = commit ? await undoIfForeign(work, commit, wanted, others) : [];
  // Do this even with no new commit, since an earlier run may have been killed after committing.
  await resetIndex(work.workTree, [...held, ...wanted.filter((path) => others.has(path))]);
  return commit !== undefined;
}

/** Commits the work's files, and records the commit for those of `steps` that have none there. */
export async function commitWork(
  workspace: Workspace,
  plan: string,
  work: PlanBranch,
  steps: Step[],
  message: string,
): Promise<void> {
  const { branch, entries } = work;
  const paths = work.paths.filter((path) => !work.alreadyCommitted.includes(path));
  await enterBranch(workspace, work);
  const made = await commitOnly(workspace, work, {
    present: paths.filter((path) => entries.has(path)),
    removed: paths.filter((path) => !entries.has(path)),
    message: publicMessage(message),
  });
  const commit = await commitAt("HEAD", work.options);
  await changePlan(workspace, plan, ({ plan: { history } }) => ({
    events: work.repos.flatMap((repo): Committed[] => {
      const done = commitsOf(history, repo).flatMap((entry) => entry.steps);
      const keys = steps.filter(({ key, repos }) => repos.includes(repo) && !done.includes(key))
        .map(({ key }) => key);
      return commit && (made || keys.length)
        ? [{ kind: "committed", repo, branch, commit, steps: keys }]
        : [];
    }),
  }));
}

export function commitsOf({ commits }: History, repo: string): Committed[] {
  return commits.filter((commit) => commit.repo === repo);
}

/** Describes each repo whose steps were committed on a branch that is no longer checked out. */
export async function findLeftBranches(
  { repos, env }: Workspace,
  plan: Plan,
  names?: string[],
): Promise<string[]> {
  const found = repos.map(async ({ name, path }) => {
    const last = commitsOf(plan.history, name).at(-1);
    const options = { cwd: path, env };
    if (!last || names?.includes(name) === false) return [];
    if (!isFolder(path) || worktreesOf(plan).length || hasWorktree(plan, name)) return [];
    const tip = await commitAt(`refs/heads/${last.branch}`, options);
    return tip && await mergeBase([tip, "HEAD"], options) !== tip
      ? `The work of ${plan.id} in ${name} is on the branch ${last.branch}, which is not checked out. Switch to it.`
      : [];
  });
  return (await Promise.all(found)).flat();
}

export function stepTitle({ note, id }: Step): string {
  const title = titleOf(note);
  return oneLine(title && title !== id ? title : stepSlug(id).replaceAll("-", " "));
}

/** Commits what a step's last approval lists, apart from files that have changed since. */
export async function commitStep(workspace: Workspace, plan: Plan, step: Step): Promise<void> {
  const files = plan.history.approvals.findLast(({ note }) => note === step.key)?.files ??
    [];
  const approved = new Map(files.map(({ repo, path, after }) => [`${repo}:${path}`, after]));
  const title = stepTitle(step).replace(/^./, (letter) => letter.toUpperCase());
  for (const work of (await findPlanBranches(workspace, plan, files)).work) {
    const paths = work.paths.filter((path) =>
      work.repos.some((repo) => {
        const after = approved.get(`${repo}:${path}`);
        return after && hasEntry(work.entries, path, after);
      })
    );
    const done = statedDoneWhen(step.planned);
    const message = [
      clip(title, 72),
      done && `Done when: ${clip(done, 600)}`,
      `Step ${stepNumber(step.key)} of ${plan.id}.\n`,
    ].filter(Boolean).join("\n\n");
    await commitWork(workspace, plan.id, { ...work, paths }, [step], message);
  }
}
