// The one way that vaultgate pushes. A commit can be sent only after it has passed every check here.
import { Failure, Refusal, warnOnFailure } from "../base/errors.ts";
import { lastWords, type ProgramResult, runAsPerson } from "../base/programs.ts";
import { findSecrets } from "../base/secrets.ts";
import { oneLine, someOf } from "../base/text.ts";
import { explainPrivateContent } from "../evidence/secrets/commits.ts";
import { gitAsPerson } from "../git/commit.ts";
import { askRemoteTip, NOTHING_ELSE } from "../git/remote.ts";
import { gitSetting } from "../git/run.ts";
import type { PlanBranch } from "./branches.ts";
import { requireCleanCheck } from "./clean_check.ts";
import { pushStatement, writeStatement } from "./proof.ts";
import { listMissingChanges, requireCoverage } from "./readiness.ts";
import { requirePublishedSubmodules } from "./submodules.ts";
import { mayMoveBranch } from "./target.ts";

export interface CheckedPush {
  /** The commit that the remote's branch has, if the remote has the branch. */
  remoteTip?: string;
  /** Why the checks were not confirmed on a clean checkout, if they were not. */
  unconfirmed?: string;
  /** Pushes the checked commit, even if the branch has moved since. Gives what the remote said. */
  send(pushOptions?: string[]): Promise<string>;
}

const HOOK_CHANGED = "a commit hook changed the content, so nothing was pushed";

/** Gives the commit that the remote's branch has, if the remote has the branch. */
async function requireOwnBranch(work: PlanBranch): Promise<string | undefined> {
  const { plan, workTree, remote, branch } = work;
  const tip = remote && await askRemoteTip(workTree, remote, branch);
  if (!tip || await mayMoveBranch(work, tip)) return tip;
  const advice = plan.history.worktrees
    ? `Push it under another name yourself, with \`git push ${remote} ${branch}:NAME\`.`
    : `Put the work on a new branch with \`git switch -c NAME ${branch}\` in "${workTree.root}", and ship again.`;
  throw new Refusal(
    `Cannot push ${branch}: ${remote} already has a branch of that name, which ${plan.id} did not make, ` +
      `and which has no open pull request of yours. ${advice}`,
  );
}

async function requireApprovedContent(work: PlanBranch, commit: string): Promise<void> {
  const missing = await listMissingChanges(work, commit);
  if (!missing.length) return;
  const names = oneLine(someOf(missing, 8));
  throw new Refusal(
    `Cannot push ${work.branch}: its commit lacks the approved changes to ${names}. Commit them on that branch, and ship again.`,
  );
}

async function sendCommit(
  { workTree, branch, remote, options }: PlanBranch,
  commit: string,
  pushOptions: string[],
): Promise<string> {
  const ref = `refs/heads/${branch}`;
  const push = (extra: string[]): Promise<ProgramResult> =>
    runAsPerson(["git", "push", ...NOTHING_ELSE, ...extra, "--", remote!, `${commit}:${ref}`], {
      cwd: workTree.root,
      variables: { GIT_TERMINAL_PROMPT: "0", LANGUAGE: "en" },
    });
  let result = await push(pushOptions.map((option) => `--push-option=${option}`));
  if (result.stderr.includes("does not support push options")) result = await push([]);
  if (result.code) {
    const cause = findSecrets(lastWords(result)).text;
    throw new Failure(`Cannot push ${branch} to ${remote} in "${workTree.root}":\n${cause}`);
  }
  if (!await gitSetting(`branch.${branch}.merge`, options)) {
    for (const [key, value] of [["remote", remote!], ["merge", ref]]) {
      await gitAsPerson(
        "record the remote",
        ["config", `branch.${branch}.${key}`, value],
        workTree,
      );
    }
  }
  return result.stderr;
}

/**
 * Checks a commit for the plan's branch, which need not be checked out, and gives the means to push
 * it. It throws a `Refusal` if a check fails, and a `Failure` if the remote does not answer.
 * `isUnfinished` is for a plan's work so far, which need not pass the checks and gets no statement.
 */
export async function preparePush(
  work: PlanBranch,
  commit: string,
  { isUnfinished = false } = {},
): Promise<CheckedPush> {
  const { workspace, plan, repos: [repo], branch, remote } = work;
  const remoteTip = await requireOwnBranch(work);

  const range = await requireCoverage(work, commit, HOOK_CHANGED);
  await requireApprovedContent(work, commit);

  const leak = await explainPrivateContent(workspace, plan, { ...range, repo, remote });
  if (leak) throw new Refusal(`Cannot push ${branch}: ${leak}`);
  await requirePublishedSubmodules(work, range);

  if (isUnfinished || !remote) return { remoteTip, send: () => sendCommit(work, commit, []) };
  const unconfirmed = await requireCleanCheck(work, commit, range.from);

  const statement = await writeStatement(work, range);
  async function send(pushOptions: string[] = []): Promise<string> {
    // It goes first, so that it is there for the checks which the branch's push starts.
    const lead = `Without its statement, only the vault can verify ${branch}.`;
    await warnOnFailure(workspace.env, lead, () => pushStatement(work, statement));
    return await sendCommit(work, commit, pushOptions);
  }
  return { remoteTip, unconfirmed, send };
}
