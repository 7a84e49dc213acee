// What a review packet says about the checks: how they stand, their runs and their output.
import { count, inOrder, oneLine, someOf } from "../../base/text.ts";
import { shellQuote } from "../../claude/shell.ts";
import { noteHistory, worktreesIn } from "../../ledger/history.ts";
import { planForStep, planRepos } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Checkout, checkoutsIn } from "../checkouts/checkouts.ts";
import { failedCommands } from "./failed_commands.ts";
import { describeCheckStatus, describeFolder, judgeChecks, quoteCommand } from "./judgement.ts";
import { readCheckRuns } from "./results.ts";
import type { CheckScope } from "./status.ts";
import { presentOutputs } from "./watch.ts";

const SHOWN_RUNS = 6;
const SHOWN_FAILURES = 4;

function runLines({ workspace, plan, step }: CheckScope, repos: string[]): string[] {
  const runs = repos.flatMap((repo) => readCheckRuns(workspace, repo))
    .filter((run) => run.plan === plan.id && run.step === step?.key)
    .sort((a, b) => inOrder(a.at, b.at));
  if (!runs.length) return [];
  // A run that covers several repos is recorded in each.
  const distinct = [...new Map(runs.map((run) => [run.at + run.folder, run])).values()];
  const lines = distinct.slice(-SHOWN_RUNS).map(({ command, line = command, folder, passed }) => {
    const where = describeFolder(workspace, folder);
    const what = line.includes(command)
      ? `${quoteCommand(line)} in ${where}`
      : `${quoteCommand(command)} in ${where}, by ${quoteCommand(line)}`;
    return `- ${what}: ${passed ? "passed" : "FAILED"}`;
  });
  const earlier = distinct.slice(0, -SHOWN_RUNS);
  const failures = earlier.filter(({ passed }) => !passed).length;
  if (earlier.length) {
    lines.unshift(`- ${count(earlier.length, "earlier run")}, ${failures} failed`);
  }
  return ["Check runs, oldest first:", ...lines];
}

function failureLines({ workspace, plan, step }: CheckScope): string[] {
  const first = step && noteHistory(plan.history, step.key).dispatches.at(0);
  const all = first ? failedCommands(workspace, first.run) : [];
  if (!all.length) return [];
  // Searches that found nothing must not crowd out a test run.
  const shown = all.toSorted((a, b) => Number(b.mild) - Number(a.mild)).slice(-SHOWN_FAILURES);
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

export async function describeCheckEvidence(scope: CheckScope): Promise<string[]> {
  const { workspace, plan, step, trees } = scope;
  const repos = step?.repos ?? planRepos(plan);
  const { statuses, pending, call, folder } = await judgeChecks(scope);
  const lines = statuses.map((status) => describeCheckStatus(workspace, status));
  const unchecked = repos.filter((repo) => !statuses.some(({ target }) => target.repo === repo));
  if (unchecked.length) {
    const optedOut = 'The step opts out of checks, with "Check: none".';
    lines.push(step?.noCheck ? optedOut : `No check is set for ${unchecked.join(", ")}.`);
  }
  if (pending.length) {
    const cd = folder ? `cd ${shellQuote(folder)} && ` : "";
    lines.push(`Run \`${cd}${call}\` before you answer. An approval counts only once it passes.`);
  }
  lines.push(...runLines(scope, repos), ...failureLines(scope));
  const checkouts = checkoutsIn(workspace, planForStep(plan, step?.key), repos, worktreesIn(trees));
  const outputs = await outputNames(workspace, checkouts);
  const lead = "Untracked files that a check created, which are not shown and never ship";
  return outputs.length ? [...lines, `${lead}: ${someOf(outputs, 8)}.`] : lines;
}
