// Gathers the code as an agent finds it, for its prompt and for the ledger. To keep the hook fast,
// a module that only one role needs is imported while git takes the snapshots.
import { Refusal, unlessFailed } from "../../base/errors.ts";
import { findSecrets } from "../../base/secrets.ts";
import { clip, oneLine, someOf, splitLines } from "../../base/text.ts";
import {
  callersWorktree,
  type Checkout,
  checkoutsOf,
  checkoutsWithoutBase,
  reposOf,
} from "../../evidence/checkouts/checkouts.ts";
import {
  planCheckouts,
  planTrees,
  snapshotAll,
  withDirtyFiles,
} from "../../evidence/checkouts/snapshots.ts";
import type { Packet } from "../../evidence/packets/saved.ts";
import { describeBranchChanges, readBranches } from "../../evidence/safety/branch_rule.ts";
import { tryGit } from "../../git/run.ts";
import { listStaged } from "../../git/uncommitted.ts";
import { type Reliance, reliancesOn } from "../../knowledge/anchors/contracts.ts";
import {
  type Dispatch,
  KEPT_TEXT,
  type LedgerEvent,
  type ListedFile,
} from "../../ledger/events.ts";
import { seal } from "../../ledger/file.ts";
import { approvedFiles, foldHistory, noteHistory } from "../../ledger/history.ts";
import { canonicalText } from "../../plans/notes/content_hash.ts";
import { FINAL, MASTER } from "../../plans/notes/files.ts";
import { commandFor } from "../../plans/state/advice.ts";
import { sharedRepos } from "../../plans/state/order.ts";
import {
  coversOf,
  hasWorktree,
  idsOf,
  type Plan,
  planForStep,
  type PlanNote,
  planRepos,
} from "../../plans/state/plan.ts";
import { type PlanState, type StepState, stepStateOf } from "../../plans/state/state.ts";
import { machineId } from "../../workspace/origin.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type DispatchRequest, refuseUnlessDue } from "./dispatch_rules.ts";
import { reviewerForDispatch } from "./reviewer_definition.ts";
import type { Run } from "./run.ts";

/** The code as the agent finds it. A plan review has none of this. */
export interface Evidence
  extends Pick<Run, "folders" | "staged">, Pick<Dispatch, "trees" | "checkedOut"> {
  /** For an approved step or the final review: whether its repos have unreviewed changes. */
  uncovered?: boolean;
  /** The diff and other evidence for a reviewer of code. */
  packet?: Packet;
  /** For an executor: the files in its repos that other repos rely on. */
  reliances?: Reliance[];
  /** The files that an executor left changed when it ended without a report. */
  partial?: string[];
  /** For an executor: git's state in each repo. In a nested repo, running git needs a permission. */
  git?: string[];
}

/** Repos that another agent is changing are left out of the snapshots. */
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
  const uncommitted = someOf(changes, 8) || "nothing";
  const text = `Git in ${key}: on ${branch.slice(3)}. Uncommitted: ${uncommitted}.`;
  return findSecrets(`${text} Last commits: ${log.join("; ") || "none"}.`).text;
}

async function readStaged(
  { env }: Workspace,
  plan: Plan,
  checkouts: Checkout[],
): Promise<Run["staged"]> {
  if (plan.history.worktrees) return;
  const entries = checkouts.map(async ({ key, workTree }) => {
    return [key, await unlessFailed(() => listStaged({ cwd: workTree.root, env }))];
  });
  return Object.fromEntries(await Promise.all(entries));
}

async function gatherForExecutor(
  workspace: Workspace,
  plan: Plan,
  repos: string[],
  note: string,
): Promise<Evidence> {
  const all = checkoutsOf(workspace, plan, callersWorktree(workspace));
  const idle = all.filter(({ repo }) => isIdle(plan, repo, repos));
  const own = planCheckouts(workspace, plan, repos);
  const [trees, staged, reliances, git] = await Promise.all([
    snapshotAll(workspace, idle, repos),
    readStaged(workspace, plan, idle),
    reliancesOn(workspace, repos),
    Promise.all(own.map((checkout) => describeGitState(workspace, checkout))),
  ]);
  const evidence = { trees, staged, reliances, git };
  if (noteHistory(plan.history, note).ends.at(-1)?.kind !== "ended") return evidence;
  const { comparePlan } = await import("../../evidence/coverage/pending.ts");
  const { changedNames } = await import("../../evidence/coverage/compare.ts");
  const partial = changedNames(await comparePlan(workspace, plan, trees, { repos }));
  return { ...evidence, partial };
}

/** Gathers the evidence for the review of `target`, or for the final review if there is none. */
async function gatherForReviewer(
  workspace: Workspace,
  plan: Plan,
  repos: string[],
  target?: StepState,
): Promise<Evidence> {
  const idle = planRepos(plan).filter((repo) => isIdle(plan, repo, repos));
  // An approval covers the recorded snapshots, so they are only of the repos that the packet shows.
  const shown = planCheckouts(workspace, plan, repos);
  const [now, staged, { reviewPacket }] = await Promise.all([
    planTrees(workspace, plan, idle),
    readStaged(workspace, plan, shown),
    import("../../evidence/packets/review.ts"),
  ]);
  const [packet, trees] = await Promise.all([
    reviewPacket(workspace, plan, now, target),
    withDirtyFiles(workspace, shown, now),
  ]);
  return { packet, trees, staged };
}

function idOfChange({ repo, path, before, after }: ListedFile): string {
  return `${before} ${after} ${repo}:${path}`;
}

async function gatherEvidence(
  workspace: Workspace,
  state: PlanState,
  { role, note }: DispatchRequest,
): Promise<Evidence> {
  const plan = planForStep(state.plan, note);
  const { worktrees } = plan.history;
  const target = stepStateOf(state, note);
  const repos = target?.step.repos ?? planRepos(plan);
  const unprepared = worktrees &&
    target?.step.repos.find((repo) => !hasWorktree(plan, repo) && !plan.newRepos.includes(repo));
  if (unprepared) {
    throw new Refusal(
      `Cannot start the ${role}: ${plan.id} works in worktrees of its own, and has none of ${unprepared} yet. ` +
        `The user can run \`${commandFor(plan, "plan:run")}\`, which makes it.`,
    );
  }
  let uncovered = false;
  if (!target || target.phase === "approved") {
    const { findPendingChanges } = await import("../../evidence/coverage/pending.ts");
    const { comparisons } = await findPendingChanges(workspace, { ...state, plan });
    uncovered = comparisons.some((each) => each.edits.length && repos.includes(each.checkout.repo));
  }
  const [evidence, checkedOut] = await Promise.all([
    role === "executor"
      ? gatherForExecutor(workspace, plan, repos, note)
      : gatherForReviewer(workspace, plan, repos, target),
    readBranches(workspace, plan, repos),
  ]);
  // What would ship can change while the code does not, as when the person adds a file to git.
  if (!target && !uncovered) {
    const approved = new Set(approvedFiles(plan.history).map(idOfChange));
    uncovered = evidence.packet!.listed.some((file) => !approved.has(idOfChange(file)));
  }
  const folders = worktrees && reposOf(workspace, plan).map(({ path }) => path);
  return { ...evidence, uncovered, folders, checkedOut };
}

/** What a dispatch records of the notes. A text that the ledger has already is left out. */
function recordNotes(plan: Plan, key: string): Pick<Dispatch, "judged"> & Partial<Dispatch> {
  if (key === FINAL) return { judged: plan.master.hash };
  const step = plan.steps.find((each) => each.key === key);
  const note = step ?? plan.master;
  const { dispatches } = noteHistory(plan.history, key);
  const textOf = ({ planned }: PlanNote): string => canonicalText(planned).slice(0, KEPT_TEXT);
  const isKnown = dispatches.some(({ judged }) => judged.plan === note.hash.plan);
  const own = {
    judged: note.hash,
    covers: coversOf(note),
    text: isKnown ? undefined : textOf(note),
  };
  if (step) return { ...own, repos: step.repos };
  const recorded = dispatches.flatMap(({ notes }) => notes ?? []);
  const notes = plan.steps.filter(({ exists, frozen }) => exists && !frozen)
    .map((each) => ({ note: each.key, text: textOf(each) }))
    .filter(({ note, text }) => !recorded.some((each) => each.note === note && each.text === text));
  return { ...own, steps: idsOf(plan.steps), notes };
}

/** Gives the evidence for a run and the events that record it, or throws a `Refusal`. */
export async function prepareDispatch(
  workspace: Workspace,
  state: PlanState,
  request: DispatchRequest,
  run: string,
): Promise<{ evidence: Evidence; events: LedgerEvent[] }> {
  const { role, note } = request;
  let { plan } = state;
  const reviewer = await reviewerForDispatch(workspace, plan, role);
  const [changed] = note === MASTER ? [] : await describeBranchChanges(workspace, plan);
  if (changed) throw new Refusal(`Cannot start the ${role}. ${changed}`);
  const base = checkoutsWithoutBase(workspace, plan) &&
    await (await import("../../evidence/coverage/base.ts")).takeBase(workspace, plan);
  if (base) {
    const { entries } = plan.history;
    const added = await seal([base], entries.at(-1), workspace.env.now());
    plan = { ...plan, history: foldHistory([...entries, ...added]) };
  }
  const evidence = note === MASTER
    ? {}
    : await gatherEvidence(workspace, { ...state, plan }, request);
  const { trees = {}, uncovered, packet, checkedOut } = evidence;
  refuseUnlessDue(state, { ...request, trees, uncovered });
  if (packet) {
    const { savePacket } = await import("../../evidence/packets/saved.ts");
    savePacket(workspace, plan.id, run, packet);
  }
  const dispatch: Dispatch = {
    kind: "dispatch",
    run,
    reviewer,
    ...request,
    ...recordNotes(plan, note),
    trees,
    origin: machineId(workspace),
    checkedOut,
    rules: plan.history.dispatches.length ? undefined : plan.rules,
    packet: packet && { size: packet.text.length, whole: packet.whole },
  };
  return { evidence, events: base ? [base, dispatch] : [dispatch] };
}
