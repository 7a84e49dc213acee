// Commits a plan's files on its branch, for `plan:ship` and for each step of `plan:run`.
import { Failure, Refusal } from "../base/errors.ts";
import { oneLine, someOf } from "../base/text.ts";
import { baseSetting } from "../evidence/checkouts/destination.ts";
import { describeBranchChanges } from "../evidence/safety/branch_rule.ts";
import { describeTrunkCommits } from "../evidence/safety/trunk_commits.ts";
import { type CommitRequest, gitAsPerson, switchToNewBranch } from "../git/commit.ts";
import { blobOf, entriesOf, type FileEdit, isAbsent } from "../git/edits.ts";
import { commitAt } from "../git/log.ts";
import { copyBlobs } from "../git/store.ts";
import type { Committed } from "../ledger/events.ts";
import type { History } from "../ledger/history.ts";
import type { Plan, Step } from "../plans/state/plan.ts";
import type { PlanState } from "../plans/state/state.ts";
import { loadPlan } from "../plans/store/load.ts";
import { changePlan } from "../workflow/recording/change_plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { findPlanBranches, type PlanBranch } from "./branches.ts";
import { planMessage, stepMessage } from "./messages.ts";
import { publicMessage } from "./public_text.ts";
import { commitOnly } from "./staging.ts";

export function branchInTheWay({ workTree, branch, current }: PlanBranch): Failure {
  return new Failure(
    `Cannot commit in "${workTree.root}": the branch ${branch} exists, and ${current} is checked out. ` +
      `Switch to it, or rename it if it is not this plan's.`,
  );
}

export async function recordBaseBranch({ workTree, branch, base }: PlanBranch): Promise<void> {
  await gitAsPerson("record the base", ["config", baseSetting(branch), base!], workTree);
}

export function commitsOf({ commits }: History, repo: string): Committed[] {
  return commits.filter((commit) => commit.repo === repo);
}

async function prepareCommit(work: PlanBranch, message: string): Promise<CommitRequest> {
  const { workTree, edits, options, personsWork: { partial } } = work;
  // Such a name reaches vaultgate with its bytes replaced, and would match no file.
  const garbled = edits.map(({ path }) => path).filter((path) => path.includes("\uFFFD"));
  if (garbled.length) {
    const names = oneLine(someOf(garbled, 8));
    throw new Failure(
      `Cannot commit in "${workTree.root}": these names are not UTF-8: ${names}. Rename the files, or commit them yourself.`,
    );
  }
  const { parts = [], whole = [] } = Object.groupBy(
    edits,
    ({ path }) => partial.has(path) ? "parts" : "whole",
  );
  await copyBlobs(
    parts.map(({ after }) => blobOf(after)),
    `${workTree.commonDir}/objects`,
    options,
  );
  return {
    present: whole.filter(({ after }) => !isAbsent(after)).map(({ path }) => path),
    removed: whole.filter(({ after }) => isAbsent(after)).map(({ path }) => path),
    entries: parts.map(({ path, after }) => [path, after]),
    message: publicMessage(message),
  };
}

/** The edits by which the last commit differs from the work's, which its hooks made. */
async function listRewritten({ edits, options }: PlanBranch): Promise<FileEdit[] | undefined> {
  const committed = await entriesOf("HEAD", options);
  const rewritten = edits.flatMap(({ path, after: before }) => {
    const after = committed.get(path) ?? before;
    return after === before ? [] : { path, before, after };
  });
  return rewritten.length ? rewritten : undefined;
}

/** Commits the work's edits, and records the commit for those of `steps` that have none there. */
async function commitWork(work: PlanBranch, steps: Step[], message: string): Promise<void> {
  const { workspace, branch, repos, workTree } = work;
  const plan = await loadPlan(workspace, work.plan.id);
  const [left] = await describeBranchChanges(workspace, plan, repos);
  if (left) throw new Refusal(`Cannot commit. ${left}`);
  if (work.tip) throw branchInTheWay(work);
  const request = await prepareCommit(work, message);
  const onTrunk = await describeTrunkCommits(workspace, plan, repos[0], workTree);
  if (branch !== work.current) {
    await recordBaseBranch(work);
    await switchToNewBranch(workTree, branch, workspace.env);
  }
  for (const notice of onTrunk) workspace.env.warn(notice);
  const made = await commitOnly(work, request);
  const commit = await commitAt("HEAD", work.options);
  const rewritten = made && !plan.history.worktrees ? await listRewritten(work) : undefined;
  await changePlan(workspace, plan.id, ({ plan: { history } }) => ({
    events: repos.flatMap((repo): Committed[] => {
      const done = commitsOf(history, repo).flatMap((entry) => entry.steps);
      const keys = steps.filter(({ key, repos }) => repos.includes(repo) && !done.includes(key))
        .map(({ key }) => key);
      return commit && (made || keys.length)
        ? [{ kind: "committed", repo, branch, commit, steps: keys, rewritten }]
        : [];
    }),
  }));
}

/** Commits all of the work's edits, as those of the plan's approved steps. */
export function commitPlan(state: PlanState, work: PlanBranch): Promise<void> {
  const steps = state.steps.filter(({ phase }) => phase === "approved").map(({ step }) => step);
  return commitWork(work, steps, planMessage(work.plan, steps, work.repos));
}

/** The work without the files that have changed since their approval. */
export function withoutLaterEdits(work: PlanBranch): PlanBranch {
  const edits = work.edits.filter(({ path, after }) => work.approved.get(path) === after);
  return { ...work, edits };
}

/** Commits what a step's approvals list, apart from files that have changed since. */
export async function commitStep(workspace: Workspace, plan: Plan, step: Step): Promise<void> {
  const approvals = plan.history.approvals.filter(({ note }) => note === step.key);
  const files = approvals.flatMap(({ files }) => files ?? []);
  for (const work of (await findPlanBranches(workspace, plan, files)).work) {
    // Only the final review separates the plan's lines in a file from the person's.
    const edits = work.edits.filter(({ path }) => !work.personsWork.earlier.includes(path));
    await commitWork(withoutLaterEdits({ ...work, edits }), [step], stepMessage(plan, step));
  }
}
