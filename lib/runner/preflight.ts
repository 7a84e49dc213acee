// What must hold before `plan:run` spends anything.
import { personsVariables } from "../base/environment.ts";
import { unlessFailed } from "../base/errors.ts";
import { asObject, asText, isObject, tryObject } from "../base/json.ts";
import { readState } from "../base/json_state.ts";
import { ancestors } from "../base/paths.ts";
import { lastWords, MISSING, runAsPerson } from "../base/programs.ts";
import { oneLine } from "../base/text.ts";
import { agentFiles } from "../claude/agent_files.ts";
import { permissionRules, ruleAgainst } from "../claude/permissions.ts";
import { loadedSettings } from "../claude/settings.ts";
import { disabledOnDisk } from "../claude/tamper.ts";
import { planCheckouts } from "../evidence/checkouts/checkouts.ts";
import { describeBranchChanges } from "../evidence/safety/branch_rule.ts";
import { commandFor } from "../plans/state/advice.ts";
import { hasWorktree, planRepos } from "../plans/state/plan.ts";
import { isOpen, type PlanState } from "../plans/state/state.ts";
import { adoptionAdvice } from "../plans/state/unverified.ts";
import { explainReviewerChange, reviewerDefinition } from "../workflow/runs/reviewer_definition.ts";
import { RUNNER_PREFIX } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Billing, chooseBilling } from "./billing.ts";
import { ownChecks } from "./checks.ts";
import { splitSettings } from "./client_setup.ts";

/** Flags with which the client would load no hooks, or the runner could not follow its output. */
const BARRED_FLAGS =
  /^(--(bare|safe-mode|restricted|setting-sources|agents?|session-id|resume|continue|fork-session|worktree|(in|out)put-format|no-session-persistence|bg|background)(=|$)|-[rcw]$)/;

export interface Findings {
  problems: string[];
  warnings: string[];
  billing: Billing;
}

function isTrusted({ root, env }: Workspace): boolean {
  const file = `${env.get("CLAUDE_CONFIG_DIR") ?? env.home}/.claude.json`;
  const projects = asObject(readState(file, isObject)?.projects);
  return [...ancestors(root!)].some((folder) =>
    asObject(projects[folder]).hasTrustDialogAccepted === true
  );
}

export async function workspaceFindings(workspace: Workspace): Promise<Findings> {
  const { root, env, config } = workspace;
  const asked = await runAsPerson(["env", "-u", "ANTHROPIC_API_KEY", "claude", "auth", "status"], {
    cwd: root,
    seconds: 30,
  });
  // It exits with 1 when nobody is signed in, and the key may still do.
  const status = tryObject(asked.stdout);
  const cause = asked.code === MISSING ? '"claude" is not on PATH.' : oneLine(lastWords(asked));
  const barred = config.run.args.find((word) => BARRED_FLAGS.test(word));
  const missing = ["executor", "reviewer"].filter((type) =>
    !agentFiles(root!, env, (name) => name === type).length
  );
  const unreadable: string[] = [];
  const settings = unlessFailed(
    () => [
      ...loadedSettings(root!, env),
      ...splitSettings(workspace).settings,
    ],
    (cause) => unreadable.push(cause),
  );
  const url = settings?.map(({ env }) => asText(asObject(env).ANTHROPIC_BASE_URL)).findLast(
    Boolean,
  );
  return {
    billing: chooseBilling(personsVariables(), status ?? {}, config.run.apiKey, url),
    problems: [
      ...unreadable,
      ...asked.code && !status ? [`Cannot start Claude Code. ${cause}`] : [],
      ...disabledOnDisk(workspace),
      ...workspace.data
        ? []
        : [`"${root}" was moved, copied or installed by an earlier vaultgate. Run init again.`],
      ...missing.map((type) => `The agent "${type}" is missing. Run "vaultgate init" again.`),
      ...barred
        ? [`"run.args" has ${barred}, with which the gates would not hold. Take it out.`]
        : [],
    ],
    warnings: isTrusted(workspace) ? [] : [
      `Claude Code may not trust "${root}" yet, and then ignores its allow rules. Start claude there once, and accept.`,
    ],
  };
}

/** Lists the problems that are certain to stop the plan. */
export async function planProblems(workspace: Workspace, state: PlanState): Promise<string[]> {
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
