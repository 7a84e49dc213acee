// The checks of an unattended run: the person's consent to them, and the runs that need no agent.
import { Failure, warnOnFailure } from "../base/errors.ts";
import { hasSandbox } from "../claude/settings.ts";
import { planTrees } from "../evidence/checkouts/checkouts.ts";
import { outputsOf } from "../evidence/checkouts/outputs.ts";
import { blocksApproval, checkStatuses } from "../evidence/checks/status.ts";
import { wantedChecks } from "../evidence/checks/wanted.ts";
import type { CheckoutChoice } from "../ledger/events.ts";
import type { Plan, Step } from "../plans/state/plan.ts";
import type { PlanState } from "../plans/state/state.ts";
import { hasConsent } from "../workflow/checks/consent.ts";
import { runChecks } from "../workflow/checks/run_checks.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { addBaseOutputs, listBaseOutputs, listTriedCommands } from "../worktrees/base_outputs.ts";
import { checkCleanCheckout } from "../worktrees/clean_check.ts";
import { listOwnWorktrees, type OwnWorktree } from "../worktrees/layout.ts";
import { runScript } from "../worktrees/scripts.ts";
import { SET_UP_CURES } from "../worktrees/set_up.ts";

/** The commands that the steps' notes give, which an agent wrote. */
export function ownChecks({ steps }: PlanState): { step: string; command: string }[] {
  return steps.flatMap(({ step, phase }) =>
    step.check && phase !== "skipped" ? { step: step.id, command: step.check } : []
  );
}

/** A check that appeared after the run began, and that nobody has agreed to. */
export function unagreedCheck(workspace: Workspace, plan: Plan, step?: Step): string | undefined {
  const configured = Object.values(workspace.config.checks).map((command) => command.trim());
  return wantedChecks(workspace, plan, step).map(({ command }) => command)
    .find((command) => !configured.includes(command) && !hasConsent(workspace, plan.id, command));
}

/**
 * Runs the checks that have no result on the present code, so that no approval is withheld for want
 * of one.
 */
export async function runMissingChecks(
  workspace: Workspace,
  plan: Plan,
  step?: Step,
): Promise<void> {
  if (hasSandbox(workspace) || !wantedChecks(workspace, plan, step).length) return;
  const trees = await planTrees(workspace, plan, step?.repos);
  const statuses = await checkStatuses(workspace, plan, step, trees);
  const missing = statuses.filter((each) => blocksApproval(each) && each.result !== "failed");
  const checks = [...new Set(missing.map(({ check }) => check))];
  if (checks.length) await runChecks(workspace, { plan, step, checks });
}

/**
 * Makes work of the files that a check created in the plan's worktrees, unless it creates them on the
 * untouched base too. Gives whether there were any.
 */
export async function claimCheckFiles(
  workspace: Workspace,
  plan: Plan,
  step?: Step,
): Promise<boolean> {
  const { worktrees, choices } = plan.history;
  const hasNewFiles = (worktree: OwnWorktree): boolean =>
    new Set(outputsOf(workspace, worktree.root)).difference(new Set(listBaseOutputs(worktree)))
      .size > 0;
  const written = listOwnWorktrees(workspace, worktrees, step?.repos).filter(hasNewFiles);
  if (!written.length) return false;
  const untried = wantedChecks(workspace, plan, step).filter(({ command }) =>
    !hasSandbox(workspace) &&
    written.some((worktree) => !listTriedCommands(worktree).includes(command))
  );
  const starts = choices.flatMap(({ trees }) => Object.entries(trees));
  const commits = Object.fromEntries(starts.map(([repo, { head }]) => [repo, head!]));
  const onBase = untried.length
    ? await checkCleanCheckout(workspace, plan, commits, untried)
    : undefined;
  for (const worktree of written) {
    const created = onBase?.created.get(worktree.host.root) ?? [];
    await addBaseOutputs(workspace, worktree, created, untried.map(({ command }) => command));
  }
  return true;
}

/** Throws if a check that fails in a new worktree passes in the person's checkout, which has something that it lacks. */
async function refuseIfOnlyWorktreeFails(
  workspace: Workspace,
  repo: string,
  command: string,
  log: string,
): Promise<void> {
  const { path } = workspace.repos.find(({ name }) => name === repo)!;
  if ((await runScript(workspace, command, path)).failed) return;
  throw new Failure(
    `The check \`${command}\` passes in your checkout of ${repo}, and fails in a new one. Its log: ${log}. ` +
      `If it needs commits that only you have, push them or run with --base HEAD. ${SET_UP_CURES}`,
  );
}

function warnOfFailure({ env }: Workspace, repo: string, command: string, log: string): void {
  env.warn(
    `The check \`${command}\` already fails in ${repo}, so it will withhold nothing. Its log: ${log}`,
  );
}

/** Runs the default checks of the repos that no executor has touched, and says which fail. */
export async function checkBase(workspace: Workspace, plan: Plan): Promise<void> {
  const checks = wantedChecks(workspace, plan).filter(({ own, repos }) =>
    !own && !plan.history.workedRepos.has(repos[0])
  );
  // A quick plan's change is already made.
  if (!checks.length || hasSandbox(workspace) || plan.history.quick) return;
  const run = () => runChecks(workspace, { plan, checks });
  const report = await warnOnFailure(workspace.env, "Cannot run the default checks.", run);
  for (const { command, repos, log, result } of report?.checks ?? []) {
    const [repo] = repos;
    const wanted = workspace.config.checks[repo].trim();
    for (const worktree of listOwnWorktrees(workspace, plan.history.worktrees, repos)) {
      await addBaseOutputs(workspace, worktree, outputsOf(workspace, worktree.root), [wanted]);
      if (result === "failed") await refuseIfOnlyWorktreeFails(workspace, repo, wanted, log);
    }
    if (result === "failed") warnOfFailure(workspace, repo, command, log);
  }
}

/** For `--dry-run`: tries the set-up and the default checks that a run would begin with. */
export async function rehearse(
  workspace: Workspace,
  plan: Plan,
  choice?: CheckoutChoice,
): Promise<void> {
  if (!choice?.worktrees) return await checkBase(workspace, plan);
  const commits = Object.fromEntries(
    Object.entries(choice.trees).map(([repo, { head }]) => [repo, head!]),
  );
  const checks = wantedChecks(workspace, plan).filter(({ own, repos }) =>
    !own && commits[repos[0]] && !hasSandbox(workspace)
  );
  const { failure } = await checkCleanCheckout(workspace, plan, commits, checks);
  if (!failure) return;
  const [repo] = checks.find(({ command }) => command === failure.command)!.repos;
  await refuseIfOnlyWorktreeFails(workspace, repo, failure.command, failure.log);
  warnOfFailure(workspace, repo, failure.command, failure.log);
}
