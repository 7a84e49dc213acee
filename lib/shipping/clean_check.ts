// The last check on a push: the plan's checks pass on a clean checkout of the commit.
import { digest } from "../base/digest.ts";
import { Refusal } from "../base/errors.ts";
import { lastName } from "../base/paths.ts";
import { readText } from "../base/read.ts";
import { hideValues } from "../base/variables.ts";
import { writeFile } from "../base/write.ts";
import { hasSandbox } from "../claude/settings.ts";
import { checkoutsIn } from "../evidence/checkouts/checkouts.ts";
import { readCheckRuns } from "../evidence/checks/results.ts";
import { type WantedCheck, wantedChecks } from "../evidence/checks/wanted.ts";
import { isAbsent } from "../git/edits.ts";
import { commitAt, mergeBase } from "../git/log.ts";
import { approvedFiles } from "../ledger/history.ts";
import { commandFor } from "../plans/state/advice.ts";
import { type Plan, planRepos } from "../plans/state/plan.ts";
import { runnerOf } from "../workspace/sessions.ts";
import { checkCleanCheckout } from "../worktrees/clean_check.ts";
import { SetUpFailure } from "../worktrees/set_up.ts";
import type { PlanBranch } from "./branches.ts";
import { commitsOf } from "./commits.ts";

/** A check that the plan's work makes fail on a clean checkout. */
export class CleanCheckRefusal extends Refusal {
  constructor(branch: string, plan: Plan, readonly findings: string) {
    const run = commandFor(plan, "plan:run");
    super(`Cannot push ${branch}. ${findings}\n\`${run} --ship\` hands that to an executor.`);
  }
}

/** The plan's checks. One that an agent wrote, and that was never seen to pass, has nobody's consent. */
function listAgreedChecks({ workspace, plan }: PlanBranch): WantedCheck[] {
  return wantedChecks(workspace, plan).filter(({ own, superseded, command, repos }) =>
    !superseded &&
    (!own ||
      readCheckRuns(workspace, repos[0]).some((run) => run.passed && run.command === command))
  );
}

/** Gives the text of each failure on a clean checkout of the commits. A failed set-up fails every check. */
async function listFailures(
  { workspace, plan }: PlanBranch,
  commits: Record<string, string>,
  checks: WantedCheck[],
): Promise<{ failures: Map<WantedCheck, string>; isDoubtful?: boolean }> {
  try {
    const { failures, isDoubtful } = await checkCleanCheckout(workspace, plan, commits, checks);
    const describe = (check: WantedCheck, tail: string): string =>
      `\`${hideValues(check.command)}\` fails:\n${tail}`;
    const texts = new Map([...failures].map(([check, { tail }]) => [check, describe(check, tail)]));
    return { failures: texts, isDoubtful };
  } catch (error) {
    // Any other error, such as a check that was ended, says nothing about the code.
    if (!(error instanceof SetUpFailure)) throw error;
    return { failures: new Map(checks.map((check) => [check, error.message])) };
  }
}

/**
 * Whether a check's failure on the base would show that no clean checkout can pass it. A step's own
 * check fails there anyway if it runs a new file, and in a plan's worktrees it has already passed.
 */
function isComparable({ history }: Plan, { own, command }: WantedCheck): boolean {
  if (!own) return true;
  const words = new Set(command.split(/[^\w.-]+/));
  return !history.worktrees &&
    !approvedFiles(history).some(({ path, before }) =>
      isAbsent(before) && words.has(lastName(path))
    );
}

/**
 * Throws if the work breaks a check. If the check cannot be confirmed, it gives the reason. `from`
 * is where the commit leaves its base, which is later than the plan's start once the base is merged.
 */
export async function requireCleanCheck(
  work: PlanBranch,
  commit: string,
  from: string,
): Promise<string | undefined> {
  const { workspace, plan } = work;
  const checks = listAgreedChecks(work);
  if (!checks.length) return;
  if (runnerOf(workspace) && hasSandbox(workspace)) {
    return "the checks run only in the agents' sandbox.";
  }
  const bases: Record<string, string> = {};
  const tips: Record<string, string> = {};
  // One repo's check may use another of the plan's repos, so all of them are checked out.
  for (const { repo, workTree } of checkoutsIn(workspace, undefined, planRepos(plan))) {
    const base = plan.history.start[repo]?.head;
    const isPushed = workTree.commonDir === work.workTree.commonDir;
    const branch = commitsOf(plan.history, repo).at(-1)?.branch;
    const options = { cwd: workTree.root, env: workspace.env };
    const tip = isPushed
      ? commit
      : branch && await commitAt(`refs/heads/${branch}`, options) || base;
    if (tip) tips[repo] = tip;
    if (!base) continue;
    bases[repo] = isPushed && await mergeBase([base, from], options) === base ? from : base;
  }
  const asked = await digest(JSON.stringify([tips, checks, workspace.config.setup]));
  const passed = `${workspace.state}/shipping/${plan.id}/passed`;
  if (readText(passed) === asked) return;
  const { failures, isDoubtful } = await listFailures(work, tips, checks);
  if (!failures.size) {
    if (isDoubtful) {
      return "Python imports the project from another checkout, by an editable install.";
    }
    writeFile(passed, asked);
    return;
  }
  const comparable = [...failures.keys()].filter((check) => isComparable(plan, check));
  const onBase = comparable.length ? await listFailures(work, bases, comparable) : undefined;
  const failure = [...failures].find(([check]) => !onBase?.failures.has(check))?.[1];
  if (!failure) return "the checks do not pass on a clean checkout of the base either.";
  throw new CleanCheckRefusal(
    work.branch,
    plan,
    "A check fails on a clean checkout of the plan's commit. The work may need a file " +
      `that git ignores or that was never committed, or a package that is not saved in the lockfile. ${failure}`,
  );
}
