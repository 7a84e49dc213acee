// What the checks say about a step or a whole plan: for the packet, the gate and the receipt.
import { relative } from "@std/path/posix/relative";
import { below } from "../../base/paths.ts";
import { findSecrets } from "../../base/secrets.ts";
import { clip, count, inOrder, oneLine, someOf } from "../../base/text.ts";
import { hideValues } from "../../base/variables.ts";
import { shellQuote } from "../../claude/shell.ts";
import type { CheckResult, Review, Trees } from "../../ledger/events.ts";
import { noteHistory, worktreeIn } from "../../ledger/history.ts";
import { type Plan, planForStep, planRepos, type Step } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Checkout, checkoutsIn } from "../checkouts/checkouts.ts";
import { failedCommands } from "./failed_commands.ts";
import { packageFolder, readCheckRuns } from "./results.ts";
import { blocksApproval, type CheckStatus, checkStatuses, isSameCode } from "./status.ts";
import { presentOutputs } from "./watch.ts";

const SHOWN_RUNS = 6;
const SHOWN_FAILURES = 4;

const RESULTS: Record<CheckResult, string> = {
  passed: "was seen to pass on this code",
  failed: "FAILED when it last ran",
  stale: "passed, but the code was changed after that",
  missing: "was never seen to pass on this code",
};

export interface CheckEvidence {
  /** The lines for the review packet. */
  lines: string[];
  /** Why an approval cannot stand, a sentence each. */
  objections: string[];
  /** Whether an objection is a failed check, which running it again will not fix. */
  failed: boolean;
  results: NonNullable<Review["checks"]>;
}

/** A folder from the workspace's top, or from the folder that holds a plan's or a step's worktrees. */
export function relativeFolder({ root, worktrees }: Workspace, folder: string): string {
  return below(worktrees, folder)?.split("/").slice(3).join("/") ?? relative(root!, folder);
}

export function describeFolder(workspace: Workspace, folder: string): string {
  return relativeFolder(workspace, folder) || "the workspace's top";
}

function quoteCommand(command: string, length = 120): string {
  return `\`${clip(oneLine(findSecrets(hideValues(command)).text), length)}\``;
}

export function describeCheckStatus(workspace: Workspace, status: CheckStatus): string {
  const { check, target, result, run, failsOnBase } = status;
  const where = describeFolder(workspace, run?.folder ?? target.path);
  const elsewhere = run && below(target.path, run.folder) === undefined
    ? ` (for ${target.repo})`
    : "";
  const why = failsOnBase
    ? "It already failed before this plan's work"
    : check.superseded && "A later step has another check";
  const excuse = why && result !== "passed" ? ` ${why}, so it withholds nothing.` : "";
  const command = quoteCommand(check.command, 200);
  return `The check ${command} ${RESULTS[result]}, in ${where}${elsewhere}.${excuse}`;
}

/** Lists the latest check runs of a step, or of the whole plan. */
function runLines(
  workspace: Workspace,
  plan: Plan,
  step: Step | undefined,
  repos: string[],
): string[] {
  const runs = repos.flatMap((repo) => readCheckRuns(workspace, repo))
    .filter((run) => run.plan === plan.id && run.step === step?.key)
    .sort((a, b) => inOrder(a.at, b.at));
  // A run that covers several repos is recorded in each.
  const distinct = [...new Map(runs.map((run) => [run.at + run.folder, run])).values()];
  const lines = distinct.slice(-SHOWN_RUNS).map(({ command, line, folder, passed }) => {
    const through = line && !line.includes(command) ? `, by ${quoteCommand(line)}` : "";
    const where = describeFolder(workspace, folder);
    const shown = quoteCommand(through ? command : line ?? command);
    return `- ${shown} in ${where}${through}: ${passed ? "passed" : "FAILED"}`;
  });
  const earlier = distinct.slice(0, -SHOWN_RUNS);
  const failures = earlier.filter(({ passed }) => !passed).length;
  const left = earlier.length
    ? [`- ${count(earlier.length, "earlier run")}, ${failures} failed`]
    : [];
  return lines.length ? ["Check runs, oldest first:", ...left, ...lines] : [];
}

function failureLines(workspace: Workspace, plan: Plan, step: Step): string[] {
  const firstRun = noteHistory(plan.history, step.key).dispatches[0]?.run ?? "";
  const all = failedCommands(workspace, firstRun);
  // Searches that found nothing must not crowd out a test run.
  const shown = all.toSorted((a, b) => Number(b.mild) - Number(a.mild)).slice(-SHOWN_FAILURES);
  if (!shown.length) return [];
  return [
    "The executor's shell commands that failed, and never later passed:",
    ...all.length > shown.length ? [`- ${count(all.length - shown.length, "other")}`] : [],
    ...shown.map(({ command, folder }) =>
      folder
        ? `- ${quoteCommand(command)} in ${describeFolder(workspace, folder)}`
        : `- ${quoteCommand(command)} was denied by the permissions, and never ran`
    ),
  ];
}

export async function outputNames(workspace: Workspace, checkouts: Checkout[]): Promise<string[]> {
  const names = checkouts.map(async (checkout) =>
    (await presentOutputs(workspace, checkout)).map((file) => oneLine(`${checkout.repo}:${file}`))
  );
  return (await Promise.all(names)).flat();
}

async function outputLines(
  workspace: Workspace,
  plan: Plan,
  repos: string[],
  trees: Trees,
): Promise<string[]> {
  const worktrees = Object.keys(trees).flatMap((key) => worktreeIn(key) ?? []);
  const names = await outputNames(workspace, checkoutsIn(workspace, plan, repos, worktrees));
  const lead = "Untracked files that a check created, which are not shown and never ship";
  return names.length ? [`${lead}: ${someOf(names, 8)}.`] : [];
}

/** Whether the step was approved before, and only approved work has changed the code since. */
async function isAlreadyChecked(
  workspace: Workspace,
  plan: Plan,
  step: Step,
  { result, target: { checkout } }: CheckStatus,
  trees: Trees,
): Promise<boolean> {
  const { approvals } = plan.history;
  const own = approvals.findLast(({ note }) => note === step.key);
  if (!own || (own.kind === "review" && result !== "stale")) return false;
  if (!checkout) return true;
  const last = approvals.findLast((entry) => entry.trees[checkout.key]);
  if (!last || !(checkout.key in trees)) return false;
  const approved = { ...last.trees[checkout.key], at: last.at };
  return await isSameCode(workspace, plan, checkout, approved, trees);
}

/** The evidence for the code in `trees`. Without a step it is for the whole plan. */
export async function checkEvidence(
  workspace: Workspace,
  plan: Plan,
  step: Step | undefined,
  trees: Trees,
): Promise<CheckEvidence> {
  const repos = step?.repos ?? planRepos(plan);
  const statuses = await checkStatuses(workspace, plan, step, trees);
  const pending: CheckStatus[] = [];
  for (const status of statuses.filter(blocksApproval)) {
    if (!step || !await isAlreadyChecked(workspace, plan, step, status, trees)) {
      pending.push(status);
    }
  }
  const call = `vaultgate check ${plan.id}${step ? ` --step ${step.id}` : ""}`;
  const folder = step &&
    pending.map(({ check, target }) => packageFolder(workspace, plan.id, check.command, target))
      .find(Boolean);
  const run = `\`${folder ? `cd ${shellQuote(folder)} && ` : ""}${call}\``;
  // An objection goes in the vault, which holds no absolute path.
  const from = folder ? ` in ${describeFolder(workspace, folder)}` : "";
  const advice = `It must pass after the last edit: run \`${call}\`${from}.`;
  const unchecked = repos.filter((repo) => !statuses.some(({ target }) => target.repo === repo));
  const none = step?.noCheck
    ? 'The step opts out of checks, with "Check: none".'
    : `No check is set for ${unchecked.join(", ")}.`;
  return {
    lines: [
      ...statuses.map((status) => describeCheckStatus(workspace, status)),
      ...unchecked.length ? [none] : [],
      ...pending.length
        ? [`Run ${run} before you answer. An approval counts only once it passes.`]
        : [],
      ...runLines(workspace, plan, step, repos),
      ...step ? failureLines(workspace, plan, step) : [],
      ...await outputLines(workspace, planForStep(plan, step?.key), repos, trees),
    ],
    objections: pending.map((status) => `${describeCheckStatus(workspace, status)} ${advice}`),
    failed: pending.some(({ result }) => result === "failed"),
    results: statuses.map(({ target: { repo }, check, result }) => (
      { repo, command: findSecrets(hideValues(check.command)).text, result }
    )),
  };
}
