// Records what an executor's shell commands write in other repos. Every repo is looked at when the
// executor reports. One that a command names is also looked at after it, to warn the executor early.
import {
  findOutsideWrites,
  outsideWritesText,
  remainingOutsideWrites,
} from "../../evidence/coverage/outside_writes.ts";
import { type Checkout, checkoutsIn, checkoutsOf } from "../../evidence/checkouts/checkouts.ts";
import { linkedWorktrees } from "../../git/work_tree.ts";
import { reposWorkedBeside } from "../../ledger/events.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { PlanState } from "../../plans/state/state.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Change, changePlan } from "../recording/change_plan.ts";
import type { ExecutorRun } from "./run.ts";

/** Says what is yet to be undone, if the chosen repos have a new write. */
export async function recordOutsideWrites(
  workspace: Workspace,
  run: ExecutorRun,
  plan: Pick<Plan, "id" | "ledger">,
  chosen = (_repo: string): boolean => true,
): Promise<string | undefined> {
  if (!run.commands.length) return;
  // A change in the repo of a step that ran meanwhile is that step's, and is owed to a review there.
  const checkoutsFor = ({ ledger }: Pick<Plan, "ledger">): Checkout[] => {
    const allowed = [...run.repos, ...reposWorkedBeside(ledger, run.id)];
    return checkoutsOf(workspace, ledger).filter(({ repo }) =>
      !allowed.includes(repo) && chosen(repo)
    );
  };
  const { writes, trees } = await findOutsideWrites(workspace, plan, checkoutsFor(plan), run);
  // A step may have started while the snapshots were taken.
  const record = ({ plan }: PlanState): Change => ({
    events: writes.filter(({ site }) => checkoutsFor(plan).some(({ key }) => key === site)).map((
      write,
    ) => ({ ...write, note: run.note })),
  });
  const state = writes.length ? await changePlan(workspace, run.plan, record) : undefined;
  // Only now, so that a write that could not be recorded is found again.
  run.seen = { ...run.seen, ...trees };
  const files = state
    ? await remainingOutsideWrites(workspace, state.plan, { key: run.note, repos: run.repos })
    : [];
  if (!files.length) return;
  return `${outsideWritesText(files)} The step cannot be approved while that remains. ` +
    "Undo it only if your command did it. Otherwise leave it and say so in your report.";
}

/** Adds the worktrees that its commands made, so that work which only the shell did there is reviewed. */
export function recordWorktrees(workspace: Workspace, run: ExecutorRun): void {
  const made = checkoutsIn(workspace, [], run.repos).flatMap(({ workTree }) =>
    linkedWorktrees(workTree)
  )
    .filter(({ added }) => run.commands.some(([from, to]) => added >= from && added <= to));
  run.worktrees = [...new Set([...run.worktrees, ...made.map(({ root }) => root)])];
}
