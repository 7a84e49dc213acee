// What a push leaves behind in submodules: commits that their remotes lack, and uncommitted edits.
import { join } from "@std/path/posix/join";
import type { Environment } from "../base/environment.ts";
import { Refusal, unlessFailed } from "../base/errors.ts";
import { statOf } from "../base/read.ts";
import { oneLine } from "../base/text.ts";
import { checkoutsIn, fileName } from "../evidence/checkouts/checkouts.ts";
import { gitAsPerson } from "../git/commit.ts";
import { blobOf, editsBetween, modeOf } from "../git/edits.ts";
import { findGitValue, gitPaths } from "../git/run.ts";
import { readStatus } from "../git/status.ts";
import { type WorkTree, workTreeAt } from "../git/work_tree.ts";
import { type Plan, planRepos } from "../plans/state/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { PlanBranch } from "./branches.ts";

const SUBMODULE = "160000";

async function isPublished(
  env: Environment,
  submodule: WorkTree,
  commit: string,
): Promise<boolean> {
  const args = ["for-each-ref", "--count=1", `--contains=${commit}`, "refs/remotes"];
  const isOnBranch = (): Promise<unknown> => findGitValue(args, { cwd: submodule.root, env });
  if (await isOnBranch()) return true;
  const ask = (...args: string[]): Promise<string | undefined> =>
    unlessFailed(() => gitAsPerson("reach the remote", args, submodule, { seconds: 120 }));
  // A release may be on a tag alone, and a shallow clone knows few branches.
  if ((await ask("ls-remote"))?.includes(commit)) return true;
  await ask("fetch", "-q", "--all");
  return Boolean(await isOnBranch());
}

/** Refuses a commit that no clone could check out, because a submodule's commit is only here. */
export async function requirePublishedSubmodules(
  { workspace, workTree, branch, options }: PlanBranch,
  { from, to }: { from: string; to: string },
): Promise<void> {
  for (const { path, after } of await editsBetween(from, to, options)) {
    if (modeOf(after) !== SUBMODULE) continue;
    const commit = blobOf(after);
    const folder = join(workTree.root, path);
    const submodule = workTreeAt(folder);
    if (submodule && await isPublished(workspace.env, submodule, commit)) continue;
    const advice = submodule
      ? `Push that commit from "${folder}"`
      : `Check the submodule out in "${folder}", with \`git submodule update --init\``;
    throw new Refusal(
      `Cannot push ${branch}: it puts the submodule ${oneLine(path)} at ${commit.slice(0, 10)}, ` +
        `which the submodule's remote is not known to have. ${advice}, and ship again.`,
    );
  }
}

/** The uncommitted files in the submodules of the plan's repos, as `repo:path`. */
export async function listSubmoduleEdits(workspace: Workspace, plan: Plan): Promise<string[]> {
  const { env } = workspace;
  const names: string[] = [];
  for (const checkout of checkoutsIn(workspace, plan, planRepos(plan))) {
    const { root } = checkout.workTree;
    if (!statOf(`${root}/.gitmodules`)) continue;
    const index = await gitPaths(["ls-files", "-sz", "--full-name"], { cwd: checkout.path, env });
    for (const entry of index.filter((each) => each.startsWith(SUBMODULE))) {
      const path = entry.slice(entry.indexOf("\t") + 1);
      if (!workTreeAt(join(root, path))) continue;
      const changes = await readStatus({ cwd: join(root, path), env });
      names.push(...changes.map((change) => fileName(checkout, join(path, change.path))));
    }
  }
  return names;
}
