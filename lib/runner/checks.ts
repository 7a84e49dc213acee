// The checks of an unattended run: the person's consent to them, and the runs that need no agent.
import { Failure, warnOnFailure } from "../base/errors.ts";
import { findSecrets } from "../base/secrets.ts";
import { listFiles } from "../base/text.ts";
import { hasSandbox } from "../claude/settings.ts";
import { checkoutsIn } from "../evidence/checkouts/checkouts.ts";
import { outputsOf } from "../evidence/checkouts/outputs.ts";
import { planTrees, snapshotCheckout } from "../evidence/checkouts/snapshots.ts";
import { blocksApproval, checkStatuses } from "../evidence/checks/status.ts";
import { wantedChecks } from "../evidence/checks/wanted.ts";
import { rescueLostWork } from "../evidence/safety/lost_work.ts";
import { readWorkState } from "../evidence/safety/shell_watch.ts";
import { editsBetween } from "../git/edits.ts";
import { storeOptions } from "../git/store.ts";
import type { CheckoutChoice } from "../ledger/events.ts";
import { hasWorktree, type Plan, type Step } from "../plans/state/plan.ts";
import type { PlanState } from "../plans/state/state.ts";
import { hasConsent } from "../workflow/checks/consent.ts";
import { runChecks } from "../workflow/checks/run_checks.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { addBaseOutputs, listBaseOutputs, listTriedCommands } from "../worktrees/base_outputs.ts";
import { checkCleanCheckout } from "../worktrees/clean_check.ts";
import { listOwnWorktrees, withWorktrees } from "../worktrees/layout.ts";
import { keepOutOfWork, runScript } from "../worktrees/scripts.ts";
import { SET_UP_CURES } from "../worktrees/set_up.ts";

/** A command that a step's note gives, which an agent wrote. */
export type OwnCheck = Record<"plan" | "step" | "command", string>;

export function ownChecks({ plan, steps }: PlanState): OwnCheck[] {
  return steps.flatMap(({ step, phase }) =>
    step.check && phase !== "skipped" ? { plan: plan.id, step: step.id, command: step.check } : []
  );
}

/** A check that appeared after the run began, and that nobody has agreed to. */
export function unagreedCheck(workspace: Workspace, plan: Plan, step?: Step): string | undefined {
  const configured = Object.values(workspace.config.checks).map((command) => command.trim());
  return wantedChecks(workspace, plan, step).map(({ command }) => command)
    .find((command) => !configured.includes(command) && !hasConsent(workspace, plan.id, command));
}

async function runMissingChecks(workspace: Workspace, plan: Plan, step?: Step): Promise<void> {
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
async function claimCheckFiles(
  workspace: Workspace,
  plan: Plan,
  step?: Step,
): Promise<boolean> {
  const { worktrees, choices } = plan.history;
  const written = listOwnWorktrees(workspace, worktrees, step?.repos).filter((worktree) =>
    !new Set(outputsOf(workspace, worktree.root)).isSubsetOf(new Set(listBaseOutputs(worktree)))
  );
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

/** Runs the checks that have no result on the code to be reviewed, so that no approval is withheld for want of one. */
export async function checkForReview(workspace: Workspace, plan: Plan, step?: Step): Promise<void> {
  await runMissingChecks(workspace, plan, step);
  if (await claimCheckFiles(workspace, plan, step)) await runMissingChecks(workspace, plan, step);
}

/** The person's tests may need an environment that they had not activated when they began the run. */
const ACTIVATE = "for v in .venv venv; do [ ! -f $v/bin/activate ] || . $v/bin/activate; done";

/** Runs a check in the person's checkout. If it rewrites files there, they are named, and their uncommitted content is kept. */
async function passesForPerson(
  workspace: Workspace,
  repo: string,
  command: string,
): Promise<boolean> {
  const [checkout] = checkoutsIn(workspace, undefined, [repo]);
  const since = workspace.env.now().getTime();
  const before = await readWorkState(workspace, checkout);
  const { failed } = await runScript(workspace, `${ACTIVATE}\n${command}`, checkout.path);
  const after = await snapshotCheckout(workspace, checkout);
  const cause = `The check of ${repo}, which ran in your checkout for comparison, rewrote`;
  await rescueLostWork(workspace, checkout, {
    before,
    after,
    findWorkIn: ({ entry }) => entry,
    since,
    cause: `${cause} uncommitted work`,
  });
  const options = await storeOptions(workspace, checkout.workTree);
  const edits = await editsBetween(before.tree, after.tree, options);
  listFiles(`${cause} these files`, edits.map(({ path }) => path)).forEach(workspace.env.warn);
  return !failed;
}

/** Warns of a default check that fails on the base. It throws if the check passes in the person's checkout, which then has something that a worktree lacks. */
async function reportBaseFailure(
  workspace: Workspace,
  plan: Plan,
  repo: string,
  log: string,
): Promise<void> {
  const command = workspace.config.checks[repo].trim();
  const check = `The check \`${findSecrets(command).text}\``;
  if (hasWorktree(plan, repo) && await passesForPerson(workspace, repo, command)) {
    throw new Failure(
      `${check} passes in your checkout of ${repo}, and fails in a new one. Its log: ${log}. ` +
        `If the remote has newer commits, one of them may break it. If it needs commits that only you have, push them or run with --base HEAD. ${SET_UP_CURES}`,
    );
  }
  workspace.env.warn(
    `${check} already fails in ${repo}, so it will withhold nothing. Its log: ${log}`,
  );
}

/** Runs the default checks of the repos that no executor has touched, and says which fail. */
export async function checkBase(workspace: Workspace, plan: Plan): Promise<void> {
  const checks = wantedChecks(workspace, plan).filter(({ own, repos }) =>
    !own && !plan.history.workedRepos.has(repos[0])
  );
  // A quick plan's change is already made.
  if (!checks.length || hasSandbox(workspace) || plan.history.quick) return;
  const repos = checks.flatMap(({ repos }) => repos);
  const worktrees = listOwnWorktrees(workspace, plan.history.worktrees, repos);
  const run = () =>
    keepOutOfWork(workspace, worktrees, () => runChecks(workspace, { plan, checks }));
  const report = await warnOnFailure(workspace.env, "Cannot run the default checks.", run);
  for (const { repos: [repo], log, result } of report?.checks ?? []) {
    for (const worktree of worktrees.filter(({ repos }) => repos.includes(repo))) {
      await addBaseOutputs(workspace, worktree, [], [workspace.config.checks[repo].trim()]);
    }
    if (result === "failed") await reportBaseFailure(workspace, plan, repo, log);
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
  const placed = withWorktrees(plan, choice.worktrees);
  const { failures } = await checkCleanCheckout(workspace, placed, commits, checks);
  for (const [{ repos: [repo] }, { log }] of failures) {
    await reportBaseFailure(workspace, placed, repo, log);
  }
}
