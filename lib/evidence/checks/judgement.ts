// Says how the checks stand, and which of them withhold an approval.
import { relative } from "@std/path/posix/relative";
import { below } from "../../base/paths.ts";
import { findSecrets } from "../../base/secrets.ts";
import { clip, oneLine } from "../../base/text.ts";
import { hideValues } from "../../base/variables.ts";
import type { CheckResult } from "../../ledger/events.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { packageFolder } from "./results.ts";
import {
  blocksApproval,
  type CheckScope,
  type CheckStatus,
  checkStatuses,
  isSameCode,
} from "./status.ts";

const RESULTS: Record<CheckResult, string> = {
  passed: "was seen to pass on this code",
  failed: "FAILED when it last ran",
  stale: "passed, but the code was changed after that",
  missing: "was never seen to pass on this code",
};

export interface CheckJudgement {
  statuses: CheckStatus[];
  /** Those that withhold an approval. `objections` has a sentence for each. */
  pending: CheckStatus[];
  objections: string[];
  /** The command that runs them, and the package's folder to run it in, if they need one. */
  call: string;
  folder?: string;
}

/** A folder from the workspace's top, or from the folder that holds a plan's or a step's worktrees. */
export function describeFolder({ root, worktrees }: Workspace, folder: string): string {
  const path = below(worktrees, folder)?.split("/").slice(3).join("/") ?? relative(root!, folder);
  return path || "the workspace's top";
}

export function maskCommand(command: string): string {
  return findSecrets(hideValues(command)).text;
}

export function quoteCommand(command: string, length = 120): string {
  return `\`${clip(oneLine(maskCommand(command)), length)}\``;
}

export function describeCheckStatus(workspace: Workspace, status: CheckStatus): string {
  const { check, target, result, run, excuse } = status;
  const folder = run?.folder ?? target.path;
  const where = describeFolder(workspace, folder);
  const elsewhere = below(target.path, folder) === undefined ? ` (for ${target.repo})` : "";
  const why = excuse && result !== "passed" ? ` ${excuse}, so it withholds nothing.` : "";
  const command = quoteCommand(check.command, 200);
  return `The check ${command} ${RESULTS[result]}, in ${where}${elsewhere}.${why}`;
}

/** Whether the step was approved before, and only approved work has changed the code since. */
async function isAlreadyChecked(scope: CheckScope, status: CheckStatus): Promise<boolean> {
  const { checkout } = status.target;
  const { approvals } = scope.plan.history;
  const own = scope.step && approvals.findLast(({ note }) => note === scope.step?.key);
  if (!own || (own.kind === "review" && status.result !== "stale")) return false;
  if (!checkout) return true;
  const last = approvals.findLast((entry) => entry.trees[checkout.key]);
  return !!last && await isSameCode(scope, checkout, { ...last.trees[checkout.key], at: last.at });
}

export async function judgeChecks(scope: CheckScope): Promise<CheckJudgement> {
  const { workspace, plan, step, trees } = scope;
  const statuses = await checkStatuses(workspace, plan, step, trees);
  const pending: CheckStatus[] = [];
  for (const status of statuses.filter(blocksApproval)) {
    if (!await isAlreadyChecked(scope, status)) pending.push(status);
  }
  const call = `vaultgate check ${plan.id}${step ? ` --step ${step.id}` : ""}`;
  const folder = step &&
    pending.map(({ check, target }) => packageFolder(workspace, plan.id, check.command, target))
      .find(Boolean);
  // An objection goes in the vault, which holds no absolute path.
  const from = folder ? ` in ${describeFolder(workspace, folder)}` : "";
  const advice = `It must pass after the last edit: run \`${call}\`${from}.`;
  const objections = pending.map((each) => `${describeCheckStatus(workspace, each)} ${advice}`);
  return { statuses, pending, objections, call, folder };
}
