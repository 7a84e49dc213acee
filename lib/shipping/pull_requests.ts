// Takes a branch to its one pull request on GitHub, whatever state that is in.
import { Failure, unlessFailed, warnOnFailure } from "../base/errors.ts";
import { fold, splitLines } from "../base/text.ts";
import { shellQuote } from "../claude/shell.ts";
import { planOfBranch } from "../evidence/checkouts/destination.ts";
import { commitAt, mergeBase } from "../git/log.ts";
import { fetchFrom } from "../git/remote.ts";
import { type Delivery, type Publisher, saveDescription } from "./delivery.ts";
import { withDescription } from "./description.ts";
import type { Forge } from "./forge.ts";
import {
  createArguments,
  editPullRequest,
  findPullRequest,
  NoGh,
  openPullRequest,
  type PullRequest,
} from "./github.ts";
import type { CheckedPush } from "./push.ts";
import { explainWaitInFork, skipMergedBases } from "./stacks.ts";

/** Whether the pull request had the commit. GitHub's "Update branch" adds commits that the clone lacks. */
async function hasCommit(delivery: Delivery, { headRefOid }: PullRequest): Promise<boolean> {
  const { workTree, remote, baseRemote, branch, options, shipment } = delivery;
  if (!await commitAt(headRefOid, options)) {
    await unlessFailed(() => fetchFrom(workTree, baseRemote!, headRefOid));
  }
  const head = await commitAt(headRefOid, options) ?? `refs/remotes/${remote}/${branch}`;
  return await mergeBase([shipment.commit!, head], options) === shipment.commit;
}

/** Reports a pull request that is merged or closed. Nothing is pushed to one, and no second is opened. */
async function reportEnded(delivery: Delivery, request: PullRequest): Promise<undefined> {
  const { shipment } = delivery;
  const { url, state, baseRefName } = request;
  Object.assign(shipment, { url, base: baseRefName });
  if (state === "CLOSED") {
    throw new Failure(
      `Nothing was pushed, because ${url} was closed without merging. To go on with it, reopen it and ship again.`,
    );
  }
  if (!await hasCommit(delivery, request)) {
    throw new Failure(
      `Nothing was pushed, because ${url} is merged, and ${shipment.branch} has newer commits. ` +
        `Cherry-pick those onto a new branch of ${baseRefName}, and ship again.`,
    );
  }
  Object.assign(shipment, { merged: true, pushed: true });
}

/** Looks the pull request up. It gives no publisher if there is nothing left to push to. */
export async function prepareGitHub(
  delivery: Delivery,
  forge: Forge,
): Promise<Publisher | undefined> {
  const { workspace, plan, branch, shipment } = delivery;
  // An issue of another project may be private.
  const issue = plan.history.source?.issue;
  if (issue && fold(issue).includes(fold(`//${forge.host}/${forge.path}/issues/`))) {
    shipment.closes = issue;
  }
  // The branch is pushed even if `gh` fails, so the error is handled after the push.
  const found = await findPullRequest(forge, branch).catch((error: Error) => error);
  const request = found instanceof Error ? undefined : found;
  if (request && request.state !== "OPEN") {
    // One that ended before the plan began is of earlier work on a branch of this name.
    const isEarlier = request.closedAt && request.closedAt < plan.history.entries[0].at;
    if (!isEarlier) return reportEnded(delivery, request);
  }
  const mergedInto = async (branch: string): Promise<string | undefined> => {
    const below = await unlessFailed(() => findPullRequest(forge, branch));
    return below?.state === "MERGED" ? below.baseRefName : undefined;
  };
  await skipMergedBases(delivery, mergedInto);
  let published: string | undefined;

  async function update({ url, body, baseRefName }: PullRequest): Promise<void> {
    Object.assign(shipment, { url, base: baseRefName });
    published = body;
    // Any other base that differs is the person's choice.
    const isStacked = baseRefName !== delivery.base && planOfBranch(workspace, baseRefName);
    if (!isStacked || !await mergedInto(baseRefName)) return;
    await editPullRequest(forge, url, { base: delivery.base! });
    shipment.base = delivery.base;
  }

  async function publish(push: CheckedPush): Promise<void> {
    await push.send();
    shipment.pushed = true;
    if (request?.state === "OPEN") return update(request);
    shipment.rest = explainWaitInFork(delivery);
    if (shipment.rest) return;
    if (found instanceof NoGh) {
      const file = saveDescription(delivery);
      const words = ["gh", ...createArguments(forge, shipment), "--body-file", file];
      const command = words.map(shellQuote).join(" ");
      shipment.rest =
        `No pull request was opened, because ${found.message}. To open it: ${command}`;
      return;
    }
    if (found instanceof Error) throw found;
    const body = await withDescription("", plan.id, shipment.body);
    shipment.url = await openPullRequest(forge, shipment, body);
    published = body;
  }

  async function describe(): Promise<void> {
    if (published === undefined) return;
    const body = await withDescription(published, plan.id, shipment.body);
    if (body === splitLines(published).join("\n").trim()) return;
    const lead = `The description of ${shipment.url} is out of date.`;
    await warnOnFailure(workspace.env, lead, () => editPullRequest(forge, shipment.url!, { body }));
  }

  return { publish, describe };
}
