// Commits a plan's files on its branch, for `plan:ship` and for each step of `plan:run`.
import { Failure, Refusal, warnOnFailure } from "../base/errors.ts";
import { oneLine, someOf } from "../base/text.ts";
import { baseSetting } from "../evidence/checkouts/destination.ts";
import { describeBranchChanges } from "../evidence/safety/branch_rule.ts";
import { describeTrunkCommits } from "../evidence/safety/trunk_commits.ts";
import {
  commitPaths,
  type CommitRequest,
  gitAsPerson,
  setIndexEntries,
  switchToNewBranch,
} from "../git/commit.ts";
import {
  blobOf,
  editsBetween,
  emptyTree,
  entriesOf,
  type FileEdit,
  hasEntry,
} from "../git/edits.ts";
import { commitAt } from "../git/log.ts";
import { copyBlobs } from "../git/store.ts";
import type { Committed } from "../ledger/events.ts";
import type { History } from "../ledger/history.ts";
import type { Plan, Step } from "../plans/state/plan.ts";
import { loadPlan } from "../plans/store/load.ts";
import { changePlan } from "../workflow/recording/change_plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { findPlanBranches, type PlanBranch } from "./branches.ts";
import { stepMessage } from "./messages.ts";
import { publicMessage } from "./public_text.ts";
import { stageEdits } from "./staging.ts";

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

/** Gives a commit's edits. Undoes it and throws if a hook added the user's uncommitted files. */
async function undoIfForeign(
  { workTree, branch, options }: PlanBranch,
  commit: string,
  foreign: Set<string>,
): Promise<FileEdit[]> {
  const parent = await commitAt(`${commit}^`, options);
  const edits = await editsBetween(parent ?? await emptyTree(options), commit, options);
  const added = edits.map(({ path }) => path).filter((path) => foreign.has(path));
  if (!added.length) return edits;
  const ref = `refs/heads/${branch}`;
  const args = parent ? ["update-ref", ref, parent, commit] : ["update-ref", "-d", ref];
  await gitAsPerson("take the commit back", args, workTree);
  const names = oneLine(someOf(added, 8));
  throw new Failure(
    `Cannot commit in "${workTree.root}": a commit hook added files that are not the plan's: ` +
      `${names}. The commit was taken back. Commit or stash those files first.`,
  );
}

/** The entries that differ between what was staged for a commit and what its hooks made of it. */
function listHookChanges(staged: FileEdit[], committed: FileEdit[]): [string, string][] {
  const expected = new Map(staged.map(({ path, after }) => [path, after]));
  const actual = new Map([
    ...staged.map(({ path, before }): [string, string] => [path, before]),
    ...committed.map(({ path, after }): [string, string] => [path, after]),
  ]);
  return [...actual].filter(([path, entry]) => expected.get(path) !== entry);
}

/** Commits what `request` names and nothing else, and gives whether anything differed. */
export async function commitOnly(
  workspace: Workspace,
  work: PlanBranch,
  request: CommitRequest,
): Promise<boolean> {
  const { workTree } = work;
  const { present, removed, entries = [] } = request;
  const status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];
  const args = ["--no-optional-locks", ...status, "--branch"];
  const uncommitted = await gitAsPerson("read the status", args, workTree);
  const foreign = new Set(uncommitted.split("\0").slice(1).map((line) => line.slice(3)))
    .difference(new Set([...present, ...removed, ...entries.map(([path]) => path)]));
  let staged: FileEdit[] = [];
  let earlier: [string, string][] = [];
  const setEntriesOrWarn = (list: [string, string][]): Promise<void> =>
    warnOnFailure(
      workspace.env,
      "The index is out of date.",
      () => setIndexEntries(workTree, list),
    );
  try {
    const commit = await commitPaths(workspace, workTree, request, async (edits) => {
      staged = edits;
      earlier = await stageEdits(workspace, workTree, edits);
    });
    if (!commit) return false;
    await setEntriesOrWarn(listHookChanges(staged, await undoIfForeign(work, commit, foreign)));
    return true;
  } catch (error) {
    await setEntriesOrWarn(earlier);
    throw error;
  }
}

/** What to commit: those of the work's files that differ from the last commit. */
async function listChanges(work: PlanBranch): Promise<Omit<CommitRequest, "message">> {
  const { workTree, entries, now, options, personsWork: { partial } } = work;
  const committed = now.head ? await entriesOf(now.head, options) : new Map();
  const skipped = new Set(work.alreadyCommitted);
  const paths = work.paths.filter((path) =>
    !skipped.has(path) && entries.get(path) !== committed.get(path)
  );
  // Such a name reaches vaultgate with its bytes replaced, and would match no file.
  const garbled = paths.filter((path) => path.includes("\uFFFD"));
  if (garbled.length) {
    throw new Failure(
      `Cannot commit in "${workTree.root}": these names are not UTF-8: ${
        oneLine(someOf(garbled, 8))
      }. ` +
        "Rename the files, or commit them yourself.",
    );
  }
  const parts = [...partial].filter(([path]) => paths.includes(path));
  await copyBlobs(
    parts.map(([, entry]) => blobOf(entry)),
    `${workTree.commonDir}/objects`,
    options,
  );
  return {
    present: paths.filter((path) => entries.has(path) && !partial.has(path)),
    removed: paths.filter((path) => !entries.has(path)),
    entries: parts,
  };
}

/** Commits the work's files, and records the commit for those of `steps` that have none there. */
export async function commitWork(
  workspace: Workspace,
  id: string,
  work: PlanBranch,
  steps: Step[],
  message: string,
): Promise<void> {
  const { branch, repos, workTree } = work;
  const plan = await loadPlan(workspace, id);
  const [left] = await describeBranchChanges(workspace, plan, repos);
  if (left) throw new Refusal(`Cannot commit. ${left}`);
  const changes = await listChanges(work);
  const onTrunk = await describeTrunkCommits(workspace, plan, repos[0], workTree);
  await enterBranch(workspace, work);
  for (const notice of onTrunk) workspace.env.warn(notice);
  const made = await commitOnly(workspace, work, {
    ...changes,
    message: publicMessage(message),
  });
  const commit = await commitAt("HEAD", work.options);
  await changePlan(workspace, id, ({ plan: { history } }) => ({
    events: repos.flatMap((repo): Committed[] => {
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

/** Commits what a step's approvals list, apart from files that have changed since. */
export async function commitStep(workspace: Workspace, plan: Plan, step: Step): Promise<void> {
  const files = plan.history.approvals.flatMap(({ note, files }) =>
    note === step.key && files || []
  );
  const approved = new Map(files.map(({ repo, path, after }) => [`${repo}:${path}`, after]));

  for (const work of (await findPlanBranches(workspace, plan, files)).work) {
    const paths = work.paths.filter((path) =>
      // Only the final review separates the plan's lines in a file from the person's.
      !work.personsWork.earlier.includes(path) && work.repos.some((repo) => {
        const after = approved.get(`${repo}:${path}`);
        return after && hasEntry(work.entries, path, after);
      })
    );
    await commitWork(workspace, plan.id, { ...work, paths }, [step], stepMessage(plan, step));
  }
}
