// What the person must agree to before a plan is shipped from their own checkout.
import { unlessFailed } from "../base/errors.ts";
import { listFiles } from "../base/text.ts";
import { checkoutsIn, codeFilter, fileName } from "../evidence/checkouts/checkouts.ts";
import { isLockfile } from "../evidence/packets/unreadable.ts";
import { findClaims } from "../evidence/safety/unclaimed.ts";
import { entriesOf, hasEntry } from "../git/edits.ts";
import type { Plan } from "../plans/state/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { findReadyBranches, type ReadyBranch } from "./readiness.ts";

async function listDoubtfulFiles(work: ReadyBranch): Promise<string[]> {
  const { workspace, plan, repos, workTree, remote, branch, approved, personsWork } = work;
  if (!remote) return [];
  const pushed = await unlessFailed(() =>
    entriesOf(`refs/remotes/${remote}/${branch}`, work.options)
  );
  const paths = [...approved].flatMap(([path, content]) =>
    isLockfile(path) || (pushed && hasEntry(pushed, path, content)) ? [] : path
  );
  return checkoutsIn(workspace, plan, repos).filter((each) => each.workTree.root === workTree.root)
    .flatMap((checkout) => {
      const isClaimed = findClaims(workspace, plan, checkout);
      return paths.filter(codeFilter(workspace, checkout))
        .filter((path) => personsWork.mixed.includes(path) || !isClaimed(path))
        .map((path) => fileName(checkout, path));
    });
}

/** A sentence that names the files which would be pushed, and which the person may have changed. */
export async function describeDoubtfulFiles(workspace: Workspace, plan: Plan): Promise<string[]> {
  if (plan.history.worktrees) return [];
  // Shipping itself reports why it cannot go ahead.
  const ready = await unlessFailed(() => findReadyBranches(workspace, plan)) ?? [];
  const names = (await Promise.all(ready.map(listDoubtfulFiles))).flat();
  return listFiles("The push publishes changes that may be your own, and not an agent's", names);
}
