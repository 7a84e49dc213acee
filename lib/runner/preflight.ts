// What must hold before `plan:run` spends anything.
import { personsVariables } from "../base/environment.ts";
import { Refusal, unlessFailed } from "../base/errors.ts";
import { asObject, asText, isObject, tryObject } from "../base/json.ts";
import { readState } from "../base/json_state.ts";
import { ancestors } from "../base/paths.ts";
import { lastWords, MISSING, runAsPerson } from "../base/programs.ts";
import { oneLine } from "../base/text.ts";
import { agentFiles } from "../claude/agent_files.ts";
import { permissionRules, ruleAgainst } from "../claude/permissions.ts";
import { loadedSettings } from "../claude/settings.ts";
import { disabledOnDisk } from "../claude/tamper.ts";
import { checkoutsOf } from "../evidence/checkouts/checkouts.ts";
import { planCheckouts } from "../evidence/checkouts/snapshots.ts";
import { describeBranchChanges } from "../evidence/safety/branch_rule.ts";
import { findWorkTree } from "../git/work_tree.ts";
import type { CheckoutChoice } from "../ledger/events.ts";
import { commandFor } from "../plans/state/advice.ts";
import { hasWorktree, planRepos } from "../plans/state/plan.ts";
import { isOpen, type PlanState } from "../plans/state/state.ts";
import { adoptionAdvice } from "../plans/state/unverified.ts";
import { loadState } from "../plans/store/load.ts";
import { explainReviewerChange, reviewerDefinition } from "../workflow/runs/reviewer_definition.ts";
import { RUNNER_PREFIX } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { proposeCheckout } from "../worktrees/choose.ts";
import { type Billing, chooseBilling } from "./billing.ts";
import { ownChecks } from "./checks.ts";
import { splitSettings } from "./client_setup.ts";
import type { Runner, RunOptions } from "./context.ts";

/** Flags with which the client would load no hooks, or the runner could not follow its output. */
const BARRED_FLAGS =
  /^(--(bare|safe-mode|restricted|setting-sources|agents?|session-id|resume|continue|fork-session|worktree|(in|out)put-format|no-session-persistence|bg|background)(=|$)|-[rcw]$)/;

/** A plan with its runner, and what the preflight found for it. */
export interface Entrant {
  runner: Runner;
  state: PlanState;
  choice?: CheckoutChoice;
  problems: string[];
}

export function refuseBadFlags(
  workspace: Workspace,
  named: string[],
  { all, here, base, request, issue, from, planOnly, ship }: RunOptions,
): void {
  if (!workspace.root) {
    throw new Refusal('Cannot run a plan outside a workspace. Run "vaultgate init" first.');
  }
  if (all && named.length) throw new Refusal("Give --all or name the plans, not both.");
  if ([request, issue, from, all || named[0]].filter((each) => each !== undefined).length > 1) {
    throw new Refusal("Give only one of --request, --issue, --from and the plans to run.");
  }
  if (planOnly && ship) throw new Refusal("Give --plan-only or --ship, not both.");
  if (here && base !== undefined) {
    throw new Refusal(
      "Give --here or --base, not both. With --here, a plan starts from what you have checked out.",
    );
  }
  const around = here && findWorkTree(workspace.env.cwd);
  if (!around) return;
  for (const { workTree: { commonDir, root } } of checkoutsOf(workspace)) {
    if (commonDir !== around.commonDir || root === around.root) continue;
    throw new Refusal(
      `Cannot run with --here in "${around.root}": it is a linked worktree. Run it from the workspace, or without --here.`,
    );
  }
}

function isTrusted({ root, env }: Workspace): boolean {
  const file = `${env.get("CLAUDE_CONFIG_DIR") ?? env.home}/.claude.json`;
  const projects = asObject(readState(file, isObject)?.projects);
  return [...ancestors(root!)].some((folder) =>
    asObject(projects[folder]).hasTrustDialogAccepted === true
  );
}

/** Lists what would stop every plan, and decides which account pays. */
export async function checkWorkspace(
  workspace: Workspace,
): Promise<{ problems: string[]; billing: Billing }> {
  const { root, env, config } = workspace;
  const asked = await runAsPerson(["env", "-u", "ANTHROPIC_API_KEY", "claude", "auth", "status"], {
    cwd: root,
    seconds: 30,
  });
  // It exits with 1 when nobody is signed in, and the key may still do.
  const status = tryObject(asked.stdout);
  const cause = asked.code === MISSING ? '"claude" is not on PATH.' : oneLine(lastWords(asked));
  const problems = asked.code && !status ? [`Cannot start Claude Code. ${cause}`] : [];
  const read = () => [...loadedSettings(root!, env), ...splitSettings(workspace).settings];
  const settings = unlessFailed(read, (cause) => problems.push(cause)) ?? [];
  problems.push(...disabledOnDisk(workspace));
  if (!workspace.data) {
    problems.push(
      `"${root}" was moved, copied or installed by an earlier vaultgate. Run init again.`,
    );
  }
  for (const type of ["executor", "reviewer"]) {
    if (agentFiles(root!, env, (name) => name === type).length) continue;
    problems.push(`The agent "${type}" is missing. Run "vaultgate init" again.`);
  }
  for (const flag of config.run.args.filter((word) => BARRED_FLAGS.test(word))) {
    problems.push(`"run.args" has ${flag}, with which the gates would not hold. Take it out.`);
  }
  if (!isTrusted(workspace)) {
    env.warn(
      `Claude Code may not trust "${root}" yet, and then ignores its allow rules. Start claude there once, and accept.`,
    );
  }
  const url = settings.map(({ env }) => asText(asObject(env).ANTHROPIC_BASE_URL)).findLast(Boolean);
  const billing = chooseBilling(personsVariables(), status ?? {}, config.run.apiKey, url);
  return { problems, billing };
}

/** Lists the problems that are certain to stop the plan. */
async function listPlanProblems(workspace: Workspace, state: PlanState): Promise<string[]> {
  const { plan, phase, left, runs } = state;
  if (phase === "abandoned") return [`${plan.id} was abandoned.`];
  if (plan.damage) return [plan.damage];
  const problems = [
    ...plan.master.problems,
    ...left.flatMap(({ step }) =>
      step.exists
        ? step.problems
        : `The note "${step.path}" is not written. It needs a "## Plan" with "Repo:" and "Done when:".`
    ),
    adoptionAdvice(plan),
    explainReviewerChange(plan, await reviewerDefinition(workspace)),
    ...runs.filter(({ session }) => !session.startsWith(RUNNER_PREFIX)).map(({ role, note }) =>
      `A session is running the ${role} on ${note}. If that session is gone, run ` +
      `\`${commandFor(plan, "plan:resume")}\` first.`
    ),
  ];
  const shared = planRepos(plan).filter((repo) => !hasWorktree(plan, repo));
  await unlessFailed(() => planCheckouts(workspace, plan, shared), (cause) => problems.push(cause));
  if (!plan.history.worktrees && (isOpen(state) || !state.final.approved)) {
    problems.push(...await describeBranchChanges(workspace, plan));
  }
  const { ask, deny } = permissionRules(workspace.root!, workspace.env);
  for (const { step, command } of ownChecks(state)) {
    const rule = ruleAgainst([...deny, ...ask], command);
    if (rule) {
      problems.push(
        `The check of ${step} falls under your rule ${rule}, so it cannot run unattended.`,
      );
    }
  }
  return problems.filter((each) => each !== undefined);
}

/** Checks a plan, and works out where it would run. */
export async function enterPlan(runner: Runner, id: string): Promise<Entrant> {
  const { workspace, options } = runner;
  const state = await loadState(workspace, id);
  const problems = await listPlanProblems(workspace, state);
  if (!isOpen(state) || problems.length || options.fix) return { runner, state, problems };
  const propose = () => proposeCheckout(workspace, state.plan, options);
  const choice = await unlessFailed(propose, (cause) => problems.push(cause));
  return { runner, state, problems, choice };
}
