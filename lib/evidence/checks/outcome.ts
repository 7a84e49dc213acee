// How an executor leaves its step: the code, and how the checks stand on it.
import { relative } from "@std/path/posix/relative";
import type { CheckResult, Report, Trees } from "../../ledger/events.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { findInnermost, listCheckTargets } from "./targets.ts";
import { codeAt, recordRun } from "./results.ts";
import { blocksApproval, checkStatuses } from "./status.ts";
import { describeCheckStatus } from "./evidence.ts";
import { checkoutsOf, snapshotAll, withNewRepos } from "../checkouts/checkouts.ts";

/** What was seen of an executor while it worked. */
export interface Observed {
  /** Its step's key, repos and check. */
  note: string;
  repos: string[];
  check?: string;
  /** The linked worktrees that it edited in. */
  worktrees: string[];
  /** Only in a run that an earlier release began: how its check last went in each folder. */
  checked?: Record<string, { result: CheckResult; trees: Trees }>;
}

export interface ExecutorOutcome {
  trees: Trees;
  /** For the receipt: the first check that has not passed, else the first. */
  check?: Report["check"];
  /** A sentence on each check, and those of them that would withhold an approval. */
  lines: string[];
  owed: string[];
}

/** Moves the results that an earlier release kept in the run to where they are now kept. */
async function adoptResults(workspace: Workspace, run: Observed, plan: Plan): Promise<void> {
  for (const [folder, { result, trees }] of Object.entries(run.checked ?? {})) {
    const all = listCheckTargets(workspace, plan, run.repos, run.worktrees);
    const around = findInnermost(all, folder);
    const places = around ? [around] : all;
    const now = await codeAt(workspace, places);
    const code = places.map(({ checkout }, at) => checkout ? trees[checkout.key] : now[at]);
    await recordRun(
      workspace,
      { plan: plan.id, step: run.note },
      { command: run.check!, folder, places },
      result !== "failed",
      result === "passed" ? [code] : [],
    );
  }
  delete run.checked;
}

export async function outcomeOf(
  workspace: Workspace,
  run: Observed,
  plan: Plan,
): Promise<ExecutorOutcome> {
  const checkouts = checkoutsOf(withNewRepos(workspace, plan), plan.ledger, run.worktrees);
  const trees = await snapshotAll(workspace, checkouts, run.repos);
  await adoptResults(workspace, run, plan);
  const step = plan.steps.find(({ key }) => key === run.note);
  const statuses = step ? await checkStatuses(workspace, plan, step, trees) : [];
  const first = statuses.find(({ result }) => result !== "passed") ?? statuses.at(0);
  const folder = first?.run?.folder;
  return {
    trees,
    check: first && {
      command: first.check.command,
      result: first.result,
      where: folder && relative(workspace.root!, folder) || undefined,
    },
    lines: statuses.map((status) => describeCheckStatus(workspace, status)),
    owed: statuses.filter(blocksApproval).map((status) => describeCheckStatus(workspace, status)),
  };
}
