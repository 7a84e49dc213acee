// The checks of an unattended run: the person's consent to them, and the runs that need no agent.
import { Failure, warnOnFailure } from "../base/errors.ts";
import { hasSandbox } from "../claude/settings.ts";
import { checkoutsIn, planTrees, snapshotCheckout } from "../evidence/checkouts/checkouts.ts";
import { outputsOf } from "../evidence/checkouts/outputs.ts";
import { blocksApproval, checkStatuses } from "../evidence/checks/status.ts";
import { wantedChecks } from "../evidence/checks/wanted.ts";
import { listFiles } from "../evidence/packets/notes.ts";
import { rescueLostWork } from "../evidence/safety/lost_work.ts";
import { readWorkState } from "../evidence/safety/shell_watch.ts";
import { editsBetween } from "../git/edits.ts";
import { storeOptions } from "../git/store.ts";
import type { UncommittedFile } from "../git/uncommitted.ts";
import type { CheckoutChoice } from "../ledger/events.ts";
import type { Plan, Step } from "../plans/state/plan.ts";
import type { PlanState } from "../plans/state/state.ts";
import { hasConsent } from "../workflow/checks/consent.ts";
import { runChecks } from "../workflow/checks/run_checks.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { addBaseOutputs, listBaseOutputs, listTriedCommands } from "../worktrees/base_outputs.ts";
import { checkCleanCheckout } from "../worktrees/clean_check.ts";
import { listOwnWorktrees, type OwnWorktree } from "../worktrees/layout.ts";
import { keepOutOfWork, runScript } from "../worktrees/scripts.ts";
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

/** The commit that each repo starts at. */
function listStartCommits(choices: CheckoutChoice[]): Record<string, string> {
  const starts = choices.flatMap(({ trees }) => Object.entries(trees));
  return Object.fromEntries(starts.map(([repo, { head }]) => [repo, head!]));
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

  const onBase = untried.length
    ? await checkCleanCheckout(workspace, plan, listStartCommits(choices), untried)
    : undefined;
  for (const worktree of written) {
    const created = onBase?.created.get(worktree.host.root) ?? [];
    await addBaseOutputs(workspace, worktree, created, untried.map(({ command }) => command));
  }
  return true;
}

/** Runs a check in the person's checkout. If it rewrites files there, they are named, and their uncommitted content is kept. */
async function passesForPerson(
  workspace: Workspace,
  repo: string,
  command: string,
): Promise<boolean> {
  const [checkout] = checkoutsIn(workspace, undefined, [repo]);
  const since = workspace.env.now().getTime();
  const before = await readWorkState(workspace, checkout);
  const { failed } = await runScript(workspace, command, checkout.path);
  const after = await snapshotCheckout(workspace, checkout);
  const cause = `The check of ${repo}, which ran in your checkout for comparison, rewrote`;
  const question = { before, after, findWorkIn: ({ entry }: UncommittedFile) => entry };
  await rescueLostWork(workspace, checkout, {
    ...question,
    since,
    cause: `${cause} uncommitted work`,
  });
  const edits = await editsBetween(
    before.tree,
    after.tree,
    await storeOptions(workspace, checkout.workTree),
  );
  listFiles(`${cause} these files`, edits.map(({ path }) => path)).forEach(workspace.env.warn);
  return !failed;
}

/** Throws if a check that fails in a new worktree passes in the person's checkout, which has something that it lacks. */
async function refuseIfOnlyWorktreeFails(
  workspace: Workspace,
  repo: string,
  command: string,
  log: string,
): Promise<void> {
  if (!await passesForPerson(workspace, repo, command)) return;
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
  const worktrees = listOwnWorktrees(
    workspace,
    plan.history.worktrees,
    checks.flatMap(({ repos }) => repos),
  );
  const run = () =>
    keepOutOfWork(workspace, worktrees, () => runChecks(workspace, { plan, checks }));
  const report = await warnOnFailure(workspace.env, "Cannot run the default checks.", run);
  for (const { command, repos, log, result } of report?.checks ?? []) {
    const [repo] = repos;
    const wanted = workspace.config.checks[repo].trim();
    for (const worktree of listOwnWorktrees(workspace, plan.history.worktrees, repos)) {
      await addBaseOutputs(workspace, worktree, [], [wanted]);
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
  const commits = listStartCommits([choice]);
  const checks = wantedChecks(workspace, plan).filter(({ own, repos }) =>
    !own && commits[repos[0]] && !hasSandbox(workspace)
  );
  const { failures } = await checkCleanCheckout(workspace, plan, commits, checks);
  for (const [{ command, repos: [repo] }, { log }] of failures) {
    await refuseIfOnlyWorktreeFails(workspace, repo, command, log);
    warnOfFailure(workspace, repo, command, log);
  }
}
