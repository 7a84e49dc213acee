// Ships a plan. Each stage skips what is already done, so a second run finishes a failed one.
import {
  explain,
  Failure,
  isExpected,
  Refusal,
  unlessFailed,
  warnOnFailure,
} from "../base/errors.ts";
import { withLock } from "../base/lock.ts";
import { describePersonsWork } from "../evidence/safety/persons_work.ts";
import { commitAt } from "../git/log.ts";
import { tryGit } from "../git/run.ts";
import { journal } from "../knowledge/memory/journal.ts";
import type { Shipped } from "../ledger/events.ts";
import { nextAction, overrideFor } from "../plans/state/advice.ts";
import { logTitle, type Plan } from "../plans/state/plan.ts";
import type { PlanState } from "../plans/state/state.ts";
import { loadState } from "../plans/store/load.ts";
import { changePlan } from "../workflow/recording/change_plan.ts";
import { askSecondOpinion, needsSecondOpinion } from "../workflow/runs/second_opinion.ts";
import { runnerOf } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { branchInTheWay, commitPlan } from "./commits.ts";
import { adviseOnOpening, type Delivery, type Publisher, type Shipment } from "./delivery.ts";
import { describePlan } from "./description.ts";
import { findForge } from "./forge.ts";
import { prepareGitLab } from "./gitlab.ts";
import { pullRequestTitle } from "./messages.ts";
import { commitNotes, findNotesToShip } from "./notes.ts";
import { prepareGitHub } from "./pull_requests.ts";
import { type CheckedPush, preparePush } from "./push.ts";
import { findReadyBranches, refuseUnlessApproved } from "./readiness.ts";
import { explainWaitInFork, requirePushedBase, skipDeletedBases } from "./stacks.ts";
import { listSubmoduleEdits } from "./submodules.ts";
import { leaveWorktrees } from "./worktrees.ts";

export interface ShipReport {
  plan: string;
  dryRun: boolean;
  repos: Shipment[];
  /** Whether the workspace has several repos. */
  namesRepos: boolean;
  /** Changes that are not the plan's, and stay uncommitted. */
  leftOut: string[];
}

export interface ShipOptions {
  dryRun?: boolean;
  /** Whether new pull requests are drafts. `ship.draft` in the config also makes them so. */
  draft?: boolean;
  /** Once this is aborted, nothing more is pushed. */
  stop?: AbortSignal;
}

/** Gives no publisher if there is nothing to push to. */
async function choosePublisher(delivery: Delivery): Promise<Publisher | undefined> {
  const { remote, options, shipment } = delivery;
  if (!remote) {
    shipment.rest = "It has no remote. Add one and ship again.";
    return { async publish() {} };
  }
  const forge = await findForge(delivery, options);
  if (forge.kind === "github") return prepareGitHub(delivery, forge);
  await skipDeletedBases(delivery);
  // A GitLab of one's own may have any name. Other hosts ignore its push options.
  const pipeline = ["cat-file", "-e", `${shipment.commit}:.gitlab-ci.yml`];
  const isGitLab = forge.kind === "gitlab" || !(await tryGit(pipeline, options)).code;
  if (isGitLab) return prepareGitLab(delivery, forge);
  async function publish(push: CheckedPush): Promise<void> {
    await push.send();
    shipment.pushed = true;
    shipment.rest = explainWaitInFork(delivery) ?? adviseOnOpening(delivery);
  }
  return { publish };
}

/** Runs a stage for one repo. If it fails, the other repos are still shipped. */
function attempt<T>({ shipment }: Delivery, stage: () => Promise<T>): Promise<T | undefined> {
  return unlessFailed(stage, (cause) => shipment.error = cause);
}

function updateBodies(state: PlanState, deliveries: Delivery[]): void {
  const all = deliveries.map(({ shipment }) => shipment);
  for (const each of deliveries) each.shipment.body = describePlan(state, each, all);
}

async function deliver(
  state: PlanState,
  deliveries: Delivery[],
  stop?: AbortSignal,
): Promise<void> {
  const checkedOut = deliveries.filter(({ tip }) => !tip);
  for (const delivery of checkedOut) await commitPlan(state, delivery);
  // The notes come last, so that they name every repo's commit.
  for (const delivery of checkedOut) await commitNotes(delivery);

  // Every branch is checked before any is pushed. A refusal stops them all.
  const checked: { delivery: Delivery; publisher: Publisher; push: CheckedPush }[] = [];
  for (const delivery of deliveries) {
    const { branch, options, shipment } = delivery;
    shipment.commit = await commitAt(`refs/heads/${branch}`, options);
    const publisher = await attempt(delivery, () => choosePublisher(delivery));
    if (!publisher) continue;
    try {
      const push = await preparePush(delivery, shipment.commit!);
      shipment.unconfirmed = push.unconfirmed;
      checked.push({ delivery, publisher, push });
    } catch (error) {
      if (error instanceof Refusal || !isExpected(error)) throw error;
      shipment.error = explain(error);
    }
  }

  for (const { delivery, publisher, push } of checked) {
    updateBodies(state, deliveries);
    await attempt(delivery, async () => {
      if (stop?.aborted) throw new Failure("The run was interrupted.");
      await requirePushedBase(delivery);
      await publisher.publish(push);
    });
  }
  updateBodies(state, deliveries);
  for (const { publisher } of checked) await publisher.describe?.();
}

/** Logs the pull requests, and records each one that is new or has changed. */
async function recordPullRequests(
  workspace: Workspace,
  plan: Plan,
  all: Shipment[],
): Promise<void> {
  const shipped = all.flatMap(({ repos, url, pushed, merged }): Shipped[] =>
    url && pushed ? [{ kind: "shipped", repos, url, state: merged ? "merged" : "open" }] : []
  );
  if (!shipped.length) return;
  await journal(workspace, {
    text: `Shipped ${plan.id}: ${shipped.map(({ url }) => url).join(", ")}`,
    title: logTitle("Shipped", plan),
    isOutcome: true,
    session: workspace.env.session ?? plan.history.dispatches.at(-1)?.session,
  });
  // Notes that were pushed would differ from the vault's again.
  if (all.some(({ notes }) => notes)) return;
  await changePlan(workspace, plan.id, ({ plan: { history } }) => ({
    events: shipped.filter(({ url, state }) => history.pullRequests.get(url)?.state !== state),
  }));
}

async function requireSecondOpinion(workspace: Workspace, before: PlanState): Promise<PlanState> {
  // The second reviewer is shown the work tree, so the branch must be checked out.
  const away = (await findReadyBranches(workspace, before.plan)).find(({ tip }) => tip);
  if (away) throw branchInTheWay(away);
  const state = await askSecondOpinion(workspace, before);
  if (state.final.seconded) return state;
  throw new Refusal(
    `Cannot ship ${state.plan.id}: the second reviewer asks for changes. ${nextAction(state)} ` +
      `To overrule it, the user can type ${overrideFor(state.plan, "approve")}.`,
  );
}

export function shipPlan(
  workspace: Workspace,
  id: string,
  { dryRun = false, draft, stop }: ShipOptions = {},
): Promise<ShipReport> {
  const { env, config } = workspace;
  async function ship(): Promise<ShipReport> {
    let state = await loadState(workspace, id);
    refuseUnlessApproved(state);
    if (!dryRun && needsSecondOpinion(workspace, state)) {
      state = await requireSecondOpinion(workspace, state);
    }
    const { plan } = state;
    const text = { title: pullRequestTitle(plan), body: "", draft: draft || config.ship.draft };
    const ready = await findReadyBranches(workspace, plan);
    const deliveries: Delivery[] = [];
    for (const work of ready) {
      const { repos, branch, base, files, personsWork } = work;
      for (const notice of describePersonsWork(personsWork)) env.warn(notice);
      if (!files.length) continue;
      const notes = await findNotesToShip(work) ? true : undefined;
      const shipment = { repos, branch, base, files, notes, pushed: false, ...text };
      deliveries.push({ ...work, shipment });
    }
    const leftOut = ready.flatMap((each) => each.leftOut)
      .concat(await listSubmoduleEdits(workspace, plan));
    const repos = deliveries.map(({ shipment }) => shipment);
    if (dryRun) updateBodies(state, deliveries);
    else await deliver(state, deliveries, stop);
    await recordPullRequests(workspace, plan, repos);
    if (!dryRun && !repos.some(({ error }) => error)) {
      await warnOnFailure(env, `${id} is shipped.`, () => leaveWorktrees(workspace, id));
    }
    return { plan: id, dryRun, repos, namesRepos: plan.namesRepos, leftOut };
  }
  // Plans share repos, so one is shipped at a time.
  const folder = `${workspace.state}/shipping`;
  Deno.mkdirSync(folder, { recursive: true });
  return withLock(folder, ship, runnerOf(workspace) ? Infinity : undefined);
}
