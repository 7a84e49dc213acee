// Gathers the evidence for a dispatch. To keep the hook fast, each module is imported only when it
// is needed, and if possible while git takes the snapshots.
import { Refusal, unlessFailed } from "../../base/errors.ts";
import { findSecrets } from "../../base/secrets.ts";
import { clip, oneLine, someOf, splitLines } from "../../base/text.ts";
import {
  callersWorktree,
  type Checkout,
  checkoutsOf,
  checkoutsWithoutBase,
  planCheckouts,
  planTrees,
  reposOf,
  snapshotAll,
  withDirtyFiles,
} from "../../evidence/checkouts/checkouts.ts";
import type { Packet } from "../../evidence/packets/saved.ts";
import { describeBranchChanges, readBranches } from "../../evidence/safety/branch_rule.ts";
import { tryGit } from "../../git/run.ts";
import { listStaged } from "../../git/uncommitted.ts";
import { type Reliance, reliancesOn } from "../../knowledge/anchors/contracts.ts";
import type { Base, Trees } from "../../ledger/events.ts";
import { seal } from "../../ledger/file.ts";
import { foldHistory, noteHistory } from "../../ledger/history.ts";
import { MASTER } from "../../plans/notes/files.ts";
import { commandFor } from "../../plans/state/advice.ts";
import { sharedRepos } from "../../plans/state/order.ts";
import { hasWorktree, type Plan, planForStep, planRepos } from "../../plans/state/plan.ts";
import { type PlanState, type StepState, stepStateOf } from "../../plans/state/state.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { DispatchRequest } from "./dispatch_rules.ts";
import type { Run } from "./run.ts";

/** The code as the agent finds it. */
export interface Evidence {
  trees: Trees;
  /** For an approved step or the final review: whether its repos have unreviewed changes. */
  uncovered?: boolean;
  /** The diff and other evidence for a reviewer of code. */
  packet?: Packet;
  /** For an executor: the files in its repos that other repos rely on. */
  reliances?: Reliance[];
  /** The files that an executor left changed when it ended without a report. */
  partial?: string[];
  /**
   * For an executor: a summary of git's state in each repo. In a nested repo it could not run git
   * without a permission prompt.
   */
  git?: string[];

  /** For a plan with worktrees of its own: the folders of its repos. */
  folders?: string[];
  /** A base for the repos that have none. It is recorded before the dispatch. */
  base?: Base;
  /** The branch of each of the agent's repos, and what is staged in each checkout. */
  checkedOut?: Record<string, string>;
  staged?: Run["staged"];
}

/**
 * Whether no agent is running in a repo. Repos that another agent is changing are left out of the
 * snapshots.
 */
function isIdle(plan: Plan, repo: string, own: string[]): boolean {
  return own.includes(repo) ||
    !plan.history.running.some(({ note, repos }) => sharedRepos(plan, note, repos).includes(repo));
}

async function describeGitState({ env }: Workspace, { key, path }: Checkout): Promise<string> {
  const options = { cwd: path, env, config: ["color.ui=false", "color.status=false"] };
  const readLines = async (...args: string[]): Promise<string[]> => {
    const { stdout } = await tryGit(args, options);
    return splitLines(stdout).filter(Boolean).map((line) => clip(oneLine(line), 100));
  };
  const [[branch = "", ...changes], log] = await Promise.all([
    readLines("status", "--short", "--branch", "--", "."),
    readLines("log", "-8", "--no-merges", "--no-show-signature", "--format=%h %s"),
  ]);
  const text = `Git in ${key}: on ${branch.slice(3)}. Uncommitted: ${
    someOf(changes, 8) || "nothing"
  }.`;
  return findSecrets(`${text} Last commits: ${log.join("; ") || "none"}.`).text;
}

async function executorEvidence(
  workspace: Workspace,
  plan: Plan,
  note: string,
  repos: string[],
): Promise<Evidence> {
  const checkouts = checkoutsOf(workspace, plan, callersWorktree(workspace)).filter(({ repo }) =>
    isIdle(plan, repo, repos)
  );
  const [trees, reliances, git] = await Promise.all([
    snapshotAll(workspace, checkouts, repos),
    reliancesOn(workspace, repos),
    Promise.all(
      planCheckouts(workspace, plan, repos).map((checkout) =>
        describeGitState(workspace, checkout)
      ),
    ),
  ]);
  const last = noteHistory(plan.history, note).ends.at(-1);
  const evidence = { trees, reliances, git };
  if (last?.kind !== "ended") return evidence;
  const { comparePlan } = await import("../../evidence/coverage/pending.ts");
  const { changedNames } = await import("../../evidence/coverage/compare.ts");
  const partial = changedNames(await comparePlan(workspace, plan, trees, { repos }));
  return { ...evidence, partial };
}

/** Gathers the evidence for the review of `target`, or for the final review if there is none. */
async function reviewerEvidence(
  workspace: Workspace,
  plan: Plan,
  repos: string[],
  target?: StepState,
): Promise<Evidence> {
  const now = planTrees(
    workspace,
    plan,
    planRepos(plan).filter((repo) => isIdle(plan, repo, repos)),
  );
  const [packet, trees] = await Promise.all([
    target
      ? import("../../evidence/packets/step.ts").then(async ({ stepPacket }) =>
        stepPacket(workspace, plan, target, await now)
      )
      : import("../../evidence/packets/final.ts").then(async ({ finalPacket }) =>
        finalPacket(workspace, plan, await now)
      ),
    // An approval covers these snapshots, so they are only of the repos that the packet shows.
    now.then((trees) => withDirtyFiles(workspace, planCheckouts(workspace, plan, repos), trees)),
  ]);
  return { packet, trees };
}

async function hasUnreviewedChanges(
  workspace: Workspace,
  state: PlanState,
  repos: string[],
): Promise<boolean> {
  const { findPendingChanges } = await import("../../evidence/coverage/pending.ts");
  const { comparisons } = await findPendingChanges(workspace, state);
  return comparisons.some(({ checkout, edits }) => edits.length && repos.includes(checkout.repo));
}

async function readStaged(workspace: Workspace, plan: Plan): Promise<Run["staged"]> {
  if (plan.history.worktrees) return;
  const entries = checkoutsOf(workspace, plan).map(async ({ key, workTree }) => [
    key,
    await unlessFailed(() => listStaged({ cwd: workTree.root, env: workspace.env })),
  ]);
  return Object.fromEntries(await Promise.all(entries));
}

export async function evidenceFor(
  workspace: Workspace,
  state: PlanState,
  { role, note }: DispatchRequest,
): Promise<Evidence> {
  const [changed] = note === MASTER ? [] : await describeBranchChanges(workspace, state.plan);
  if (changed) throw new Refusal(`Cannot start the ${role}. ${changed}`);
  const base = checkoutsWithoutBase(workspace, state.plan) &&
    await (await import("../../evidence/coverage/base.ts")).takeBase(workspace, state.plan);
  if (note === MASTER) return { base, trees: {} };
  const { entries } = state.plan.history;
  const history = base
    ? foldHistory([...entries, ...await seal([base], entries.at(-1), workspace.env.now())])
    : state.plan.history;
  const plan = planForStep({ ...state.plan, history }, note);
  const target = stepStateOf(state, note);
  const repos = target?.step.repos ?? planRepos(plan);
  const unprepared = history.worktrees &&
    target?.step.repos.find((repo) => !hasWorktree(plan, repo) && !plan.newRepos.includes(repo));
  if (unprepared) {
    throw new Refusal(
      `Cannot start the ${role}: ${plan.id} works in worktrees of its own, and has none of ${unprepared} yet. ` +
        `The user can run \`${commandFor(plan, "plan:run")}\`, which makes it.`,
    );
  }
  const uncovered = (!target || target.phase === "approved") &&
    await hasUnreviewedChanges(workspace, { ...state, plan }, repos);
  const found = role === "executor"
    ? executorEvidence(workspace, plan, note, repos)
    : reviewerEvidence(workspace, plan, repos, target);
  const folders = history.worktrees && reposOf(workspace, plan).map(({ path }) => path);
  const [evidence, checkedOut, staged] = await Promise.all([
    found,
    readBranches(workspace, plan, repos),
    readStaged(workspace, plan),
  ]);
  return { ...evidence, base, uncovered, folders, checkedOut, staged };
}
