// What the person must agree to before a plan is shipped from their own checkout.
import { unlessFailed } from "../base/errors.ts";
import { listFiles } from "../base/text.ts";
import { checkoutsIn, codeFilter, fileName } from "../evidence/checkouts/checkouts.ts";
import { snapshotCheckout } from "../evidence/checkouts/snapshots.ts";
import { findReachable } from "../evidence/coverage/coverage.ts";
import { isLockfile } from "../evidence/packets/unreadable.ts";
import { findClaims } from "../evidence/safety/unclaimed.ts";
import { absentLike, entriesOf } from "../git/edits.ts";
import { storeOptions } from "../git/store.ts";
import { listExecutorEdits, listHookEdits } from "../ledger/history.ts";
import type { Plan } from "../plans/state/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { findReadyBranches, type ReadyBranch } from "./readiness.ts";

/** Content that the person means to publish: the entries of each repo's files, by the repo's name. */
export type AgreedContent = Map<string, Map<string, string>>;

/** Takes all that is now in those repos as agreed. A plan in worktrees of its own needs no agreement. */
export async function readAgreedContent(
  workspace: Workspace,
  plan: Plan,
  repos: string[],
): Promise<AgreedContent> {
  const agreed: AgreedContent = new Map();
  for (const checkout of plan.history.worktrees ? [] : checkoutsIn(workspace, plan, repos)) {
    const { tree } = await snapshotCheckout(workspace, checkout);
    agreed.set(
      checkout.repo,
      await entriesOf(tree, await storeOptions(workspace, checkout.workTree)),
    );
  }
  return agreed;
}

async function listDoubtfulFiles(work: ReadyBranch, agreed?: AgreedContent): Promise<string[]> {
  const { workspace, plan, repos, workTree, remote, branch, approved, personsWork } = work;
  if (!remote) return [];
  const pushed = await unlessFailed(() =>
    entriesOf(`refs/remotes/${remote}/${branch}`, work.options)
  );
  const byHooks = listHookEdits(plan.history);
  const checkouts = checkoutsIn(workspace, plan, repos).filter((each) =>
    each.workTree.root === workTree.root
  );
  return checkouts.flatMap((checkout) => {
    const isCode = codeFilter(workspace, checkout);
    const isClaimed = findClaims(workspace, plan, checkout);
    const byAgents = listExecutorEdits(plan.history.ends, checkout.key).filter(({ path }) =>
      isClaimed(path)
    );
    const edits = Map.groupBy([...byHooks, ...byAgents], ({ path }) => path);
    /** Whether only agents and hooks have changed the file since it was pushed or agreed to. */
    const isAccountedFor = (path: string, content: string): boolean =>
      [pushed, agreed?.get(checkout.repo)].some((entries) =>
        entries &&
        findReachable(entries.get(path) ?? absentLike(content), edits.get(path) ?? []).has(content)
      );
    return [...approved].filter(([path, content]) =>
      isCode(path) && !isLockfile(path) && (personsWork.mixed.includes(path) || !isClaimed(path)) &&
      !isAccountedFor(path, content)
    ).map(([path]) => fileName(checkout, path));
  });
}

/** A sentence that names the files which would be pushed, and which the person may have changed. */
export async function describeDoubtfulFiles(
  workspace: Workspace,
  plan: Plan,
  agreed?: AgreedContent,
): Promise<string[]> {
  if (plan.history.worktrees) return [];
  // Shipping itself reports why it cannot go ahead.
  const ready = await unlessFailed(() => findReadyBranches(workspace, plan)) ?? [];
  const names = (await Promise.all(ready.map((work) => listDoubtfulFiles(work, agreed)))).flat();
  return listFiles("The push publishes changes that may be your own, and not an agent's", names);
}
