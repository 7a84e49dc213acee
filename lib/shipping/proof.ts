// Writes the statement for a commit that is about to be pushed, and pushes it beside the branch.
import { digest } from "../base/digest.ts";
import {
  findPlansNaming,
  listApprovals,
  type PlanHistory,
} from "../evidence/coverage/approvals.ts";
import type { FileApproval } from "../evidence/coverage/coverage.ts";
import { type CommitRange, verifyRange } from "../evidence/coverage/verify.ts";
import { signStatement } from "../evidence/proof/signature.ts";
import {
  formatStatement,
  type Predicate,
  projectIn,
  SIGNATURE_FILE,
  stateApprovals,
  STATEMENT_FILE,
  statementRef,
} from "../evidence/proof/statement.ts";
import { gitAsPerson } from "../git/commit.ts";
import { commitAt } from "../git/log.ts";
import { askRemoteRef, fetchFrom, findPushAddress, NOTHING_ELSE } from "../git/remote.ts";
import { gitSetting, gitValue } from "../git/run.ts";
import type { PlanBranch } from "./branches.ts";

/** The approvals that cover the commit. Other plans are left out where they can be, and are never named. */
async function gatherApprovals(
  { workspace, plan }: PlanBranch,
  range: CommitRange,
): Promise<Predicate["approvals"]> {
  const ownOnly = (each: PlanHistory): FileApproval[] =>
    each.id === plan.id ? listApprovals(each) : [];
  const { covered, uncovered } = await verifyRange(workspace, range, ownOnly);
  const approvals = stateApprovals(plan, plan.id, range.repos, new Set([...covered, ...uncovered]));
  for (const other of await findPlansNaming(workspace, uncovered)) {
    if (other.id === plan.id) continue;
    const name = await digest(other.id + other.history.entries[0].at);
    approvals.push(...stateApprovals(other, name, range.repos, new Set(uncovered)));
  }
  return approvals;
}

/** Stores the statement and its signature as a tree in the repo, and gives the tree's id. */
export async function writeStatement(work: PlanBranch, range: CommitRange): Promise<string> {
  const { workspace, workTree, baseRemote } = work;
  const options = { cwd: workTree.root, env: workspace.env };
  const repository = projectIn(await gitSetting(`remote.${baseRemote}.url`, options) ?? "");
  const approvals = await gatherApprovals(work, range);
  const text = formatStatement(range.to, { repository, approvals });
  const signature = await signStatement(workspace, text, options);
  let input = "";
  for (const [name, content] of [[STATEMENT_FILE, text], [SIGNATURE_FILE, signature]]) {
    if (!content) continue;
    const id = await gitValue(["hash-object", "-w", "--stdin"], { ...options, input: content });
    input += `100644 blob ${id}\t${name}\n`;
  }
  return await gitValue(["mktree"], { ...options, input });
}

/** The new commit follows the remote's last one, so nothing is forced. No local ref is made. */
export async function pushStatement(work: PlanBranch, tree: string): Promise<void> {
  const { workTree, remote, branch, options } = work;
  const ref = statementRef(branch);
  const run = (...args: string[]): Promise<string> => gitAsPerson(`push ${ref}`, args, workTree);
  const last = await askRemoteRef(workTree, remote!, ref);
  if (last && !await commitAt(last, options)) {
    await fetchFrom(workTree, await findPushAddress(workTree, remote!), ref);
  }
  if (last && tree === await gitValue(["rev-parse", `${last}^{tree}`], options)) return;
  const parents = last ? ["-p", last] : [];
  const commit = await run("commit-tree", "--no-gpg-sign", ...parents, "-m", "Approvals", tree);
  // The repo's hook is for code, and this commit has none.
  await run("push", ...NOTHING_ELSE, "--no-verify", "--", remote!, `${commit}:${ref}`);
}
