// The checks of an unattended run: the person's consent to them, and the runs that need no agent.
import { warnOnFailure } from "../base/errors.ts";
import { asObject } from "../base/json.ts";
import { loadedSettings } from "../claude/settings.ts";
import { planTrees } from "../evidence/checkouts/checkouts.ts";
import { blocksApproval, checkStatuses } from "../evidence/checks/status.ts";
import { wantedChecks } from "../evidence/checks/wanted.ts";
import type { Plan, Step } from "../plans/state/plan.ts";
import type { PlanState } from "../plans/state/state.ts";
import { hasConsent } from "../workflow/checks/consent.ts";
import { runChecks } from "../workflow/checks/run_checks.ts";
import type { Workspace } from "../workspace/workspace.ts";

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
 * Whether the person uses Claude Code's sandbox. The runner then runs no checks itself, since they
 * would run an agent's code outside it.
 */
function hasSandbox({ root, env }: Workspace): boolean {
  return loadedSettings(root!, env).some(({ sandbox }) => asObject(sandbox).enabled === true);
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

/** Runs the default checks of the repos that no executor has touched, and says which fail. */
export async function warnOfFailingDefaults(workspace: Workspace, plan: Plan): Promise<void> {
  const checks = wantedChecks(workspace, plan).filter(({ own, repos }) =>
    !own && !plan.history.workedRepos.has(repos[0])
  );
  // A quick plan's change is already made.
  if (!checks.length || hasSandbox(workspace) || plan.history.quick) return;
  const run = () => runChecks(workspace, { plan, checks });
  const report = await warnOnFailure(workspace.env, "Cannot run the default checks.", run);
  for (const { command, repos, log, result } of report?.checks ?? []) {
    if (result !== "failed") continue;
    const failure = `The check \`${command}\` already fails in ${repos.join(", ")}`;
    workspace.env.warn(`${failure}, so it will withhold nothing. Its log: ${log}`);
  }
}
