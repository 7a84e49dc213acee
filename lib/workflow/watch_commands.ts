// Records what an executor's shell commands write in other repos. Every repo is looked at when the
// executor reports. One that a command names is also looked at after it, to warn the executor early.
import {
  findOutsideWrites,
  outsideWritesText,
  remainingOutsideWrites,
} from "../evidence/outside_writes.ts";
import { sitesIn, sitesOf } from "../evidence/sites.ts";
import { linkedWorktrees } from "../git/checkout.ts";
import type { Plan } from "../plans/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { changePlan } from "./change_plan.ts";
import type { ExecutorRun } from "./run.ts";

/** Says what is yet to be undone, if the chosen repos have a new write. */
export async function recordOutsideWrites(
  workspace: Workspace,
  run: ExecutorRun,
  plan: Pick<Plan, "id" | "ledger">,
  chosen = (_repo: string): boolean => true,
): Promise<string | undefined> {
  if (!run.commands.length) return;
  const sites = sitesOf(workspace, plan.ledger).filter(({ repo }) =>
    !run.repos.includes(repo) && chosen(repo)
  );
  const { writes, trees } = await findOutsideWrites(workspace, plan, sites, run.seen, run.commands);
  const events = writes.map((write) => ({ ...write, note: run.note }));
  const state = events.length
    ? await changePlan(workspace, run.plan, () => ({ events }))
    : undefined;
  // Only now, so that a write that could not be recorded is found again.
  run.seen = { ...run.seen, ...trees };
  const files = state ? await remainingOutsideWrites(workspace, state.plan, run.repos) : [];
  if (!files.length) return;
  return `${outsideWritesText(files)} The step cannot be approved while that remains. ` +
    "Undo it only if your command did it. Otherwise leave it and say so in your report.";
}

/** Adds the worktrees that its commands made, so that work which only the shell did there is reviewed. */
export function recordWorktrees(workspace: Workspace, run: ExecutorRun): void {
  const made = sitesIn(workspace, [], run.repos).flatMap(({ checkout }) =>
    linkedWorktrees(checkout)
  )
    .filter(({ added }) => run.commands.some(([from, to]) => added >= from && added <= to));
  run.worktrees = [...new Set([...run.worktrees, ...made.map(({ root }) => root)])];
}
