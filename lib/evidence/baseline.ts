// What a plan's ledger says about code: a pure reading of its snapshots.
import type { Entry, OutsideWrite, Snapshot } from "../plans/ledger.ts";
import { type Plan, workedRepos } from "../plans/plan.ts";

export interface Baseline extends Snapshot {
  /** When it was recorded. */
  at: string;
}

/** Whether the entry approves the code in its snapshots. */
function isApproval(entry: Entry): boolean {
  return (entry.kind === "review" && entry.verdict === "approved" || entry.kind === "override") &&
    entry.trees !== undefined;
}

/**
 * Each site when the plan began to run: at its first executor, or at the plan review if that was in
 * the same session, so that an orchestrator cannot slip code in between the two.
 */
export function startingTrees(ledger: Entry[]): Record<string, Baseline> {
  const dispatches = ledger.filter((entry) => entry.kind === "dispatch");
  const session = (dispatches.find(({ role }) => role === "executor") ?? dispatches.at(-1))
    ?.session;
  const trees: Record<string, Baseline> = {};
  const first = Math.max(0, dispatches.findIndex((each) => each.session === session));
  for (const entry of dispatches.slice(first)) {
    for (const [key, snapshot] of Object.entries(entry.trees ?? {})) {
      // A worktree that is first seen in a report has no starting snapshot.
      const seenBefore = ledger.slice(0, ledger.indexOf(entry)).some((each) =>
        each.kind === "report" && each.trees?.[key]
      );
      if (!(key in trees) && !seenBefore) trees[key] = { ...snapshot, at: entry.at };
    }
  }
  return trees;
}

/** Each site as last approved, else as it was when the plan began to run. */
export function approvedTrees(ledger: Entry[]): Record<string, Baseline> {
  const trees = startingTrees(ledger);
  for (const entry of ledger.filter(isApproval)) {
    for (const [key, snapshot] of Object.entries("trees" in entry && entry.trees || {})) {
      trees[key] = { ...snapshot, at: entry.at };
    }
  }
  return trees;
}

function sinceApproval(ledger: Entry[]): Entry[] {
  return ledger.slice(ledger.findLastIndex(isApproval) + 1);
}

/** Whether an executor has been at work since the last approval. Changes are then its step's. */
export function hasOpenWork(ledger: Entry[]): boolean {
  return sinceApproval(ledger).some((entry) =>
    entry.kind === "dispatch" && entry.role === "executor"
  );
}

/** The writes outside a step's repos that nobody has accepted. */
export function openOutsideWrites(ledger: Entry[]): OutsideWrite[] {
  const accepted = ledger.findLastIndex((entry) =>
    isApproval(entry) || (entry.kind === "override" && entry.verb === "accept")
  );
  return ledger.slice(accepted + 1).filter((entry) => entry.kind === "stray");
}

/** The repos of its steps, and of any dropped step that was worked on. */
export function planRepos(plan: Plan): string[] {
  return [...new Set([...plan.steps.flatMap(({ repos }) => repos), ...workedRepos(plan)])];
}
