// The last check on a push: the plan's checks pass on a clean checkout of the commit.
import { digest } from "../base/digest.ts";
import { Refusal, unlessFailed } from "../base/errors.ts";
import { readText } from "../base/read.ts";
import { hideValues } from "../base/variables.ts";
import { writeFile } from "../base/write.ts";
import { hasSandbox } from "../claude/settings.ts";
import { checkoutsOf } from "../evidence/checkouts/checkouts.ts";
import { readCheckRuns } from "../evidence/checks/results.ts";
import { type WantedCheck, wantedChecks } from "../evidence/checks/wanted.ts";
import { commitAt } from "../git/log.ts";
import { commandFor } from "../plans/state/advice.ts";
import { type Plan, planRepos } from "../plans/state/plan.ts";
import { runnerOf } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { checkCleanCheckout } from "../worktrees/clean_check.ts";
import type { PlanBranch } from "./branches.ts";
import { commitsOf } from "./commits.ts";

/** A check that passes on the plan's base, and fails on a clean checkout of its work. */
export class CleanCheckRefusal extends Refusal {
  constructor(branch: string, plan: Plan, readonly findings: string) {
    super(
      `Cannot push ${branch}. ${findings}\n\`${
        commandFor(plan, "plan:run")
      } --ship\` hands that to an executor.`,
    );
  }
}

/** The plan's checks. One that an agent wrote, and that was never seen to pass, has nobody's consent. */
function listAgreedChecks(workspace: Workspace, plan: Plan): WantedCheck[] {
  return wantedChecks(workspace, plan).filter(({ own, superseded, command, repos }) =>
    !superseded &&
    (!own ||
      readCheckRuns(workspace, repos[0]).some((run) => run.passed && run.command === command))
  );
}

/** Gives what failed on a clean checkout of the commits, if anything did. A pass is remembered. */
async function findFailure(
  workspace: Workspace,
  plan: Plan,
  commits: Record<string, string>,
  checks: WantedCheck[],
): Promise<string | undefined> {
  const asked = await digest(
    JSON.stringify([Object.entries(commits).sort(), checks, workspace.config.setup]),
  );
  const file = `${workspace.state}/shipping/${plan.id}/passed`;
  if (readText(file) === asked) return;
  let cause: string | undefined;
  const result = await unlessFailed(
    () => checkCleanCheckout(workspace, plan, commits, checks),
    (text) => cause = text,
  );
  if (!result) return cause;
  const { failure } = result;
  if (failure) return `\`${hideValues(failure.command)}\` fails:\n${failure.tail}`;
  writeFile(file, asked);
}

/** Throws if the work breaks a check. If the check cannot be confirmed, it gives the reason. */
export async function requireCleanCheck(
  workspace: Workspace,
  plan: Plan,
  work: PlanBranch,
  commit: string,
): Promise<string | undefined> {
  const checks = listAgreedChecks(workspace, plan);
  if (!checks.length) return;
  if (runnerOf(workspace) && hasSandbox(workspace)) {
    return "the checks run only in the agents' sandbox.";
  }
  const bases: Record<string, string> = {};
  const tips: Record<string, string> = {};
  // One repo's check may use another of the plan's repos, so all of them are checked out.
  for (
    const { repo, workTree } of checkoutsOf(workspace).filter(({ repo }) =>
      planRepos(plan).includes(repo)
    )
  ) {
    const base = plan.history.start[repo]?.head;
    const isPushed = workTree.commonDir === work.workTree.commonDir;
    const branch = commitsOf(plan.history, repo).at(-1)?.branch;
    const options = { cwd: workTree.root, env: workspace.env };
    const tip = isPushed
      ? commit
      : branch && await commitAt(`refs/heads/${branch}`, options) || base;
    if (tip) tips[repo] = tip;
    if (base) bases[repo] = base;
  }
  const failure = await findFailure(workspace, plan, tips, checks);
  if (!failure) return;
  if (await findFailure(workspace, plan, bases, checks)) {
    return "the checks do not pass on a clean checkout of the base either.";
  }
  throw new CleanCheckRefusal(
    work.branch,
    plan,
    "The checks pass on a clean checkout of the base, and not on one of the plan's commit. The work may need a file " +
      `that git ignores or that was never committed, or a package that is not saved in the lockfile. ${failure}`,
  );
}
