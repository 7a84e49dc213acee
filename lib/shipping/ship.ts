// Ships a plan. Each stage skips what is already done, so a second run finishes a failed one.
import { Failure, Refusal, unlessFailed, warnOnFailure } from "../base/errors.ts";
import { withLock } from "../base/lock.ts";
import { slugify } from "../base/slug.ts";
import { splitLines } from "../base/text.ts";
import { writeFile } from "../base/write.ts";
import { shellQuote } from "../claude/shell.ts";
import { planOfBranch, shippedSince } from "../evidence/checkouts/destination.ts";
import { gitAsPerson } from "../git/commit.ts";
import { commitAt, mergeBase } from "../git/log.ts";
import { gitSetting } from "../git/run.ts";
import { journal } from "../knowledge/memory/journal.ts";
import { commandFor, nextAction, overrideFor } from "../plans/state/advice.ts";
import type { Plan } from "../plans/state/plan.ts";
import type { PlanState } from "../plans/state/state.ts";
import { loadState } from "../plans/store/load.ts";
import { askSecondOpinion, needsSecondOpinion } from "../workflow/runs/second_opinion.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { PlanBranch } from "./branches.ts";
import { branchInTheWay, commitWork, recordBaseBranch } from "./commits.ts";
import { commitMessage, describePlan, pullRequestTitle, withDescription } from "./description.ts";
import {
  createArguments,
  editPullRequest,
  findPullRequest,
  forkOwner,
  NoGitHub,
  openPullRequest,
} from "./github.ts";
import { commitNotes } from "./notes.ts";
import {
  findReadyBranches,
  type ReadyBranch,
  refuseUnlessApproved,
  requireCoverage,
} from "./readiness.ts";

export interface Shipment {
  repos: string[];
  branch: string;
  base?: string;
  files: string[];
  commit?: string;
  pushed: boolean;
  /** The pull request's address, and whether it is merged already. */
  url?: string;
  merged?: boolean;
  title: string;
  body: string;
  /** What is left for the person to do, and why. */
  rest?: string;
  error?: string;
}

export interface ShipReport {
  plan: string;
  dryRun: boolean;
  repos: Shipment[];
  /** Changes that are not the plan's, and stay uncommitted. */
  leftOut: string[];
}

interface Delivery {
  work: ReadyBranch;
  shipment: Shipment;
  /** The pull request's description as GitHub has it. */
  published?: string;
}

const HOOK_CHANGED = "a commit hook changed the content, so nothing was pushed";

/**
 * Moves a stacked branch to its base's own base once that is merged. An unpushed base is an error.
 */
async function updateBase(
  workspace: Workspace,
  plan: Plan,
  { work, shipment }: Delivery,
  fork?: string,
): Promise<void> {
  while (work.stackedOn) {
    const below = await unlessFailed(() => findPullRequest(work, work.base!, fork));
    if (below?.state !== "MERGED") break;
    const merged = work.base!;
    shipment.base = work.base = below.baseRefName;
    work.stackedOn = planOfBranch(workspace, work.base);
    // A final review, and `plan:verify`, must compare with the same branch.
    await recordBaseBranch(work);
    const rebase = ["git", "rebase", "--onto", `${work.baseRemote}/${work.base}`, merged]
      .map(shellQuote).join(" ");
    const cause = `its base is merged, and unless you fetch and run \`${rebase}\`, ` +
      `no receipt covers what it would bring to ${work.base}`;
    await requireCoverage(workspace, plan, work, shipment.commit!, cause);
  }
  if (!work.stackedOn) return;
  const { options } = work;
  const pushed = await commitAt(`refs/remotes/${work.remote}/${work.base}`, options);
  const since = await shippedSince(workspace, plan, work, work.repos[0], shipment.commit, options);
  if (pushed && await mergeBase([pushed, since], options) === since) return;
  const ship = commandFor({ id: work.stackedOn }, "plan:ship");
  throw new Failure(
    `Cannot push ${work.branch}: it stacks on ${work.base}, which is not pushed. Run \`${ship}\` first.`,
  );
}

/** Pushes the commit that was verified, even if the branch has moved since. */
async function push(work: PlanBranch, remote: string, commit: string): Promise<void> {
  const { workTree, branch, options } = work;
  const ref = `refs/heads/${branch}`;
  const args = ["push", "--quiet", "--no-follow-tags", "--", remote, `${commit}:${ref}`];
  await gitAsPerson(`push ${branch} to ${remote}`, args, workTree);
  if (await gitSetting(`branch.${branch}.merge`, options)) return;
  await gitAsPerson("record the remote", ["config", `branch.${branch}.remote`, remote], workTree);
  await gitAsPerson("record the remote", ["config", `branch.${branch}.merge`, ref], workTree);
}

/** Saves the description, and gives the command that would open the pull request with it. */
function prepareManualCommand(
  { state }: Workspace,
  plan: string,
  { work, shipment }: Delivery,
  fork?: string,
): string {
  const file = `${state}/shipping/${plan}/${slugify(work.repos[0])}.md`;
  writeFile(file, `${shipment.body}\n`);
  const args = createArguments(work, shipment.title, fork);
  return ["gh", "pr", ...args, "--body-file", file].map(shellQuote).join(" ");
}

async function publish(workspace: Workspace, plan: Plan, delivery: Delivery): Promise<void> {
  const { work, shipment } = delivery;
  if (!work.remote) {
    const command = prepareManualCommand(workspace, plan.id, delivery);
    shipment.rest =
      `It has no remote. Add one and ship again, or push ${work.branch} and run: ${command}`;
    return;
  }
  const fork = await forkOwner(work);
  // The branch is pushed even if `gh` fails, so the error is handled after the push.
  const found = await findPullRequest(work, work.branch, fork).catch((error: Error) => error);
  const request = found instanceof Error ? undefined : found;
  if (request?.state === "MERGED" && request.headRefOid === shipment.commit) {
    Object.assign(shipment, { url: request.url, merged: true, pushed: true });
    return;
  }
  await updateBase(workspace, plan, delivery, fork);
  await push(work, work.remote, shipment.commit!);
  shipment.pushed = true;
  if (work.stackedOn && work.remote !== work.baseRemote) {
    shipment.rest =
      `No pull request was opened, because it stacks on ${work.base}, which only your fork has. Ship again once that is merged.`;
  } else if (found instanceof NoGitHub) {
    const command = prepareManualCommand(workspace, plan.id, delivery, fork);
    shipment.rest = `No pull request was opened, because ${found.message}. To open it: ${command}`;
  } else if (found instanceof Error) throw found;
  else if (found?.state === "OPEN") {
    shipment.url = found.url;
    delivery.published = found.body;
  } else {
    delivery.published = withDescription("", plan.id, shipment.body);
    shipment.url = await openPullRequest(work, shipment.title, delivery.published, fork);
  }
}

async function shipAll(
  workspace: Workspace,
  state: PlanState,
  deliveries: Delivery[],
): Promise<void> {
  const { plan } = state;
  const own = deliveries.filter(({ work }) => !work.tip);
  const steps = state.steps.filter(({ phase }) => phase === "approved").map(({ step }) => step);
  for (const { work } of own) {
    await commitWork(workspace, plan.id, work, steps, commitMessage(state, work.repos));
  }
  // The notes come last, so that they name every repo's commit.
  for (const { work } of own) await commitNotes(workspace, plan, work);
  for (const { work, shipment } of deliveries) {
    shipment.commit = await commitAt(`refs/heads/${work.branch}`, work.options);
    await requireCoverage(workspace, plan, work, shipment.commit!, HOOK_CHANGED);
  }

  for (const delivery of deliveries) {
    updateBodies(state, deliveries);
    const { shipment } = delivery;
    await unlessFailed(() => publish(workspace, plan, delivery), (cause) => shipment.error = cause);
  }
  updateBodies(state, deliveries);
  for (const { work, shipment: { url, body }, published } of deliveries) {
    if (!url || published === undefined) continue;
    const wanted = withDescription(published, plan.id, body);
    if (wanted === splitLines(published).join("\n").trim()) continue;
    const lead = `The description of ${url} is out of date.`;
    await warnOnFailure(workspace.env, lead, () => editPullRequest(work, url, wanted));
  }
}

/** Writes each description, with the addresses that are known so far. */
function updateBodies(state: PlanState, deliveries: Delivery[]): void {
  const all = deliveries.map(({ shipment }) => shipment);
  for (const each of all) {
    each.body = describePlan(state, each.repos, all.filter((other) => other !== each));
  }
}

async function shipWithLock(
  workspace: Workspace,
  id: string,
  dryRun: boolean,
): Promise<ShipReport> {
  let state = await loadState(workspace, id);
  refuseUnlessApproved(state);
  let found = await findReadyBranches(workspace, state);
  if (!dryRun && needsSecondOpinion(workspace, state)) {
    // The second reviewer is shown the work tree, so the branch must be checked out.
    const away = found.all.find(({ tip }) => tip);
    if (away) throw branchInTheWay(away);
    state = await askSecondOpinion(workspace, state);
    if (!state.final.seconded) {
      throw new Refusal(
        `Cannot ship ${id}: the second reviewer asks for changes. ${nextAction(state)} ` +
          `To overrule it, the user can type ${overrideFor(state.plan, "approve")}.`,
      );
    }
    found = await findReadyBranches(workspace, state);
  }
  const title = pullRequestTitle(state.plan);
  const deliveries = found.all.filter(({ files }) => files.length).map((work): Delivery => {
    const { repos, branch, base, files } = work;
    return { work, shipment: { repos, branch, base, files, pushed: false, title, body: "" } };
  });
  updateBodies(state, deliveries);
  if (!dryRun) await shipAll(workspace, state, deliveries);
  const repos = deliveries.map(({ shipment }) => shipment);
  const urls = repos.flatMap(({ url }) => url ?? []);
  if (urls.length) {
    const session = workspace.env.session ?? state.plan.history.dispatches.at(-1)?.session;
    const text = `Shipped ${id}: ${urls.join(", ")}`;
    await journal(workspace, { text, title: `Work on ${id}`, session });
  }
  return { plan: id, dryRun, repos, leftOut: found.leftOut };
}

export function shipPlan(workspace: Workspace, id: string, dryRun = false): Promise<ShipReport> {
  // Plans share repos, so one is shipped at a time.
  const folder = `${workspace.state}/shipping`;
  Deno.mkdirSync(folder, { recursive: true });
  return withLock(folder, () => shipWithLock(workspace, id, dryRun));
}
