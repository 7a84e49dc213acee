// A plan that was begun on another plan's branch goes into that branch, until that one is merged.
import { Failure } from "../base/errors.ts";
import { shellQuote } from "../claude/shell.ts";
import { baseSetting, planOfBranch, shippedSince } from "../evidence/checkouts/destination.ts";
import { commitAt, mergeBase } from "../git/log.ts";
import { askRemoteTip } from "../git/remote.ts";
import { gitSetting } from "../git/run.ts";
import { commandFor } from "../plans/state/advice.ts";
import { recordBaseBranch } from "./commits.ts";
import type { Delivery } from "./delivery.ts";
import { requireCoverage } from "./readiness.ts";

/** Moves a stacked branch down past each merged base. `mergedInto` says where a branch was merged, if it was. */
export async function skipMergedBases(
  delivery: Delivery,
  mergedInto: (branch: string) => Promise<string | undefined>,
): Promise<void> {
  const { workspace, baseRemote, shipment } = delivery;
  while (delivery.stackedOn) {
    const merged = delivery.base!;
    const base = await mergedInto(merged);
    if (!base) return;
    shipment.base = delivery.base = base;
    delivery.stackedOn = planOfBranch(workspace, base);
    // A final review, and `plan:verify`, must compare with the same branch.
    await recordBaseBranch(delivery);
    const rebase = `git rebase --onto ${shellQuote(`${baseRemote}/${base}`)} ${shellQuote(merged)}`;
    const cause = `its base is merged, and unless you fetch and run \`${rebase}\`, ` +
      `no receipt covers what it would bring to ${base}`;
    await requireCoverage(delivery, shipment.commit!, cause);
  }
}

/**
 * For a host that cannot be asked, a base that was pushed and is gone counts as merged. Coverage is
 * judged again, in case it was only deleted.
 */
export function skipDeletedBases(delivery: Delivery): Promise<void> {
  const { workTree, remote, options } = delivery;
  return skipMergedBases(delivery, async (base) => {
    const wasPushed = await gitSetting(`branch.${base}.merge`, options) === `refs/heads/${base}`;
    if (!wasPushed || await askRemoteTip(workTree, remote!, base)) return;
    return gitSetting(baseSetting(base), options);
  });
}

export async function requirePushedBase(delivery: Delivery): Promise<void> {
  const { workspace, plan, stackedOn, remote, branch, base, repos, options, shipment } = delivery;
  if (!stackedOn || !remote) return;
  const pushed = await commitAt(`refs/remotes/${remote}/${base}`, options);
  const since = await shippedSince(workspace, plan, delivery, repos[0], shipment.commit, options);
  if (pushed && await mergeBase([pushed, since], options) === since) return;
  const ship = commandFor({ id: stackedOn }, "plan:ship");
  throw new Failure(
    `Cannot push ${branch}: it stacks on ${base}, which is not pushed. Run \`${ship}\` first.`,
  );
}

/** Says why a stacked branch in a fork can have no pull request yet. */
export function explainWaitInFork(delivery: Delivery): string | undefined {
  const { stackedOn, remote, baseRemote, base } = delivery;
  if (!stackedOn || remote === baseRemote) return;
  return `No pull request was opened, because it stacks on ${base}, which only your fork has. Ship again once that is merged.`;
}
