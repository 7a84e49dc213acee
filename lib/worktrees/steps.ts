// Steps that run side by side in one repo. Each works in worktrees of its own, and its approved work
// is then moved into the plan's, one step at a time, to be committed there like any other.
import { Failure, warnOnFailure } from "../base/errors.ts";
import { lastWords, runAsPerson } from "../base/programs.ts";
import { statOf } from "../base/read.ts";
import { listFiles, oneLine } from "../base/text.ts";
import { remove, writeFile } from "../base/write.ts";
import { type Checkout, codeFilter, fileName } from "../evidence/checkouts/checkouts.ts";
import { outputsOf } from "../evidence/checkouts/outputs.ts";
import {
  planCheckouts,
  snapshotCheckouts,
  withDirtyFiles,
} from "../evidence/checkouts/snapshots.ts";
import { gitAsPerson } from "../git/commit.ts";
import { parseRawDiff } from "../git/edits.ts";
import { createMerger } from "../git/merge.ts";
import { git, gitValue } from "../git/run.ts";
import { PATHS_FROM_STDIN } from "../git/snapshot.ts";
import { storeOptions } from "../git/store.ts";
import { listUntracked } from "../git/uncommitted.ts";
import type { LedgerEvent, ListedFile, Trees } from "../ledger/events.ts";
import { noteHistory } from "../ledger/history.ts";
import { areIndependent, hasOrder } from "../plans/state/order.ts";
import { hasWorktree, type Plan, planForStep, type Step } from "../plans/state/plan.ts";
import { type PlanState, stepStateOf } from "../plans/state/state.ts";
import { loadState } from "../plans/store/load.ts";
import { changePlan } from "../workflow/recording/change_plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { layOutWorktrees, listOwnWorktrees, markerOf, type OwnWorktree } from "./layout.ts";
import { isMade } from "./make.ts";
import { listConflicts } from "./merges.ts";
import { restoreWorktrees } from "./prepare.ts";
import { removeWorktree } from "./remove.ts";
import { setUpWorktree } from "./set_up.ts";

/** The commit that carries a step's work is on no branch, and is never pushed. */
const NOBODY = ["-c", "user.name=vaultgate", "-c", "user.email=vaultgate@localhost"];

/** Whether two steps work in the same git work tree. */
function shareWorkTree({ history }: Plan, a: Step, b: Step): boolean {
  const rootsOf = ({ repos }: Step): Set<string> =>
    new Set(repos.map((repo) => history.worktrees?.repos[repo]?.root ?? repo));
  return !rootsOf(a).isDisjointFrom(rootsOf(b));
}

/** Whether a step that has not begun could run beside another in the same work tree. */
export function needsOwnWorktrees({ plan, left }: PlanState, step: Step): boolean {
  const { history, rules } = plan;
  return hasOrder(plan) && rules.approvals !== "written" &&
    !noteHistory(history, step.key).entries.length &&
    step.repos.every((repo) => hasWorktree(plan, repo)) &&
    left.some((other) =>
      shareWorkTree(plan, step, other.step) && areIndependent(plan, step.key, other.step.key)
    );
}

/** Records worktrees for a step, at the tips of the plan's branches. */
export async function separateStep(
  workspace: Workspace,
  plan: Plan,
  step: Step,
): Promise<PlanState> {
  const branches = new Map<string, string>();
  const trees: Trees = {};
  const mains = listOwnWorktrees(workspace, plan.history.worktrees, step.repos);
  for (const { host, hostOptions, branch, repos } of mains) {
    const tip = await gitValue(["rev-parse", `refs/heads/${branch}`], hostOptions);
    branches.set(host.root, branch);
    for (const repo of repos) trees[repo] = { tree: tip, head: tip };
  }
  const worktrees = layOutWorktrees(workspace, plan.id, step.key, branches);
  return await changePlan(workspace, plan.id, () => ({
    events: [{ kind: "checkout", note: step.key, worktrees, trees }],
  }));
}

/** Whether the plan's worktrees can take a step's work now, because no other step has work in them. */
export function canMerge({ plan, left }: PlanState, step: Step): boolean {
  return !left.some(({ step: other }) => {
    const { apart, heldSince } = noteHistory(plan.history, other.key);
    return !apart && heldSince !== undefined && shareWorkTree(plan, step, other);
  });
}

/** Makes one commit of all the work in a step's worktree, on the commit that it started at. */
async function bundleWork(
  workspace: Workspace,
  { root, host, options }: OwnWorktree,
  start: string,
): Promise<string> {
  const run = (args: string[], input?: string): Promise<string> =>
    gitAsPerson("gather the step's work", args, { ...host, root }, { input });
  // Git refuses a pathspec that names an ignored file, even to exclude it.
  const untracked = new Set(await listUntracked(options));
  const outputs = outputsOf(workspace, root).filter((path) => untracked.has(path))
    .map((path) => `:(exclude,literal)${path}`);
  await run(["add", "-A", ...PATHS_FROM_STDIN], [".", ...outputs].join("\0"));
  const tree = await run(["write-tree"]);
  const commit = await run([...NOBODY, "commit-tree", "-m", "A step's work", "-p", start, tree]);
  await run(["update-ref", "--no-deref", "HEAD", commit]);
  return commit;
}

/** Applies the commit to the plan's worktree, and gives the files that conflict. */
async function applyWork(
  workspace: Workspace,
  main: OwnWorktree,
  commit: string,
  marker: string,
): Promise<string[]> {
  const target = { ...main.host, root: main.root };
  // The marker shows that what is staged is left from a try that was killed.
  if (statOf(marker)) await gitAsPerson("undo a merge", ["reset", "-q", "--merge"], target);
  writeFile(marker, "");
  const args = [...NOBODY, "-c", "rerere.enabled=false", "cherry-pick", "--no-commit", commit];
  const result = await runAsPerson(["git", ...args], { cwd: main.root });
  const conflicts = await listConflicts(workspace, main);
  if (!result.code || conflicts.length) return conflicts;
  remove(marker);
  throw new Failure(`Cannot merge into "${main.root}": ${oneLine(lastWords(result))}`);
}

/** The approved changes as they read in the plan's worktree, and the files that hold anything else. */
async function replayApproval(
  workspace: Workspace,
  checkout: Checkout,
  approved: ListedFile[],
): Promise<{ files: ListedFile[]; others: string[] }> {
  const options = await storeOptions(workspace, checkout.workTree);
  const apply = createMerger(options);
  const staged = parseRawDiff(
    await git(["diff-index", "--cached", "--raw", "-z", "--no-renames", "HEAD"], options),
  );
  const byPath = new Map(
    approved.filter(({ repo }) => repo === checkout.repo).map((file) => [file.path, file]),
  );
  const isCode = codeFilter(workspace, checkout);
  const files: ListedFile[] = [];
  const others: string[] = [];
  for (const edit of staged.filter(({ path }) => isCode(path))) {
    const file = byPath.get(edit.path);
    if (file && await apply(edit.before, file) === edit.after) files.push({ ...file, ...edit });
    else others.push(fileName(checkout, edit.path));
  }
  return { files, others };
}

/** Moves a step's approved work into the plan's worktrees. A conflict sends the step back to an executor there. */
export async function mergeStep(workspace: Workspace, plan: Plan, step: Step): Promise<void> {
  const { apart, waiting } = noteHistory(plan.history, step.key);
  const mains = await restoreWorktrees(workspace, plan, step.repos);
  const own = listOwnWorktrees(workspace, apart!.worktrees);
  if (!own.every(isMade)) {
    await restoreWorktrees(workspace, planForStep(plan, step.key), step.repos);
    if (!stepStateOf(await loadState(workspace, plan.id), step.key)?.reviews.approved) return;
  }
  const conflicts: string[] = [];
  for (const worktree of own) {
    const [repo] = worktree.repos;
    const commit = await bundleWork(workspace, worktree, apart!.trees[repo].head!);
    const main = mains.find(({ repos }) => repos.includes(repo))!;
    const paths = await applyWork(workspace, main, commit, markerOf(worktree, "merging"));
    conflicts.push(...paths.map((path) => `${repo}:${path}`));
  }
  const checkouts = planCheckouts(workspace, plan, step.repos);
  const replays = conflicts.length ? [] : await Promise.all(
    checkouts.map((checkout) => replayApproval(workspace, checkout, waiting?.files ?? [])),
  );
  const others = replays.flatMap(({ others }) => others);
  const lead =
    "Its approved work is now merged with that of steps which finished first, in the folders above.";
  const resolve = "These files conflict. Resolve the markers so that both steps' work holds";
  const problems = [
    ...listFiles(resolve, conflicts),
    ...listFiles("These files came out otherwise than was approved. Check them", others),
  ];
  const text = [lead, ...problems].join(" ");
  const snapshots = await snapshotCheckouts(workspace, checkouts);
  const trees = await withDirtyFiles(workspace, checkouts, snapshots);
  const merged = { kind: "merged", note: step.key, trees } as const;
  const events: LedgerEvent[] = problems.length
    ? [merged, { kind: "returned", note: step.key, text, free: true }]
    : [{ ...merged, files: replays.flatMap(({ files }) => files) }];
  await changePlan(workspace, plan.id, () => ({ events }));
  const staged = new Map<OwnWorktree, string>();
  for (const main of mains) {
    const target = { ...main.host, root: main.root };
    if (!problems.length) staged.set(main, await gitAsPerson("merge", ["write-tree"], target));
    await gitAsPerson("unstage the merge", ["reset", "-q"], target);
  }
  for (const worktree of own.reverse()) {
    const discard = (): Promise<void> => removeWorktree(workspace, plan, worktree, "HEAD");
    await warnOnFailure(workspace.env, `${step.id} is merged.`, discard);
  }
  // The commit hooks run next, and may need a package that the step installed in its own worktree.
  for (const [main, tree] of staged) {
    const setUp = (): Promise<void> => setUpWorktree(workspace, main, { hasWork: true, tree });
    await warnOnFailure(workspace.env, `${step.id} is merged.`, setUp);
  }
}
