// The state of the code and its checks when an executor finishes a step.
import { hideValues } from "../../base/variables.ts";
import type { ExecutorWork, Report } from "../../ledger/events.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { recordExecutorWork } from "../coverage/executor_work.ts";
import { describeCheckStatus, relativeFolder } from "./evidence.ts";
import { blocksApproval, type CheckStatus, checkStatuses } from "./status.ts";

export interface ExecutorOutcome extends ExecutorWork {
  /** For the receipt: the first check that has not passed, else the first. */
  check?: Report["check"];
  /** A sentence about each check. `blocking` has only those that would block an approval. */
  lines: string[];
  blocking: string[];
}

export async function outcomeOf(
  workspace: Workspace,
  run: { id: string; note: string; repos: string[]; worktrees: string[] },
  plan: Plan,
): Promise<ExecutorOutcome> {
  const { trees, changed } = await recordExecutorWork(workspace, plan, run, run.repos);
  const step = plan.steps.find(({ key }) => key === run.note);
  const statuses = step ? await checkStatuses(workspace, plan, step, trees) : [];
  const first = statuses.find(({ result }) => result !== "passed") ?? statuses.at(0);
  const describe = (status: CheckStatus): string => describeCheckStatus(workspace, status);
  const folder = first?.run?.folder;
  return {
    trees,
    changed,
    check: first && {
      command: hideValues(first.check.command),
      result: first.result,
      where: folder && relativeFolder(workspace, folder) || undefined,
    },
    lines: statuses.map(describe),
    blocking: statuses.filter(blocksApproval).map(describe),
  };
}
