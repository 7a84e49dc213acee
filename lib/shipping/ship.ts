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
import { readRequestTemplate } from "../evidence/checkouts/request_template.ts";
import { describePersonsWork } from "../evidence/safety/persons_work.ts";
import { commitAt } from "../git/log.ts";
import { tryGit } from "../git/run.ts";
import { journal } from "../knowledge/memory/journal.ts";
import type { Shipped } from "../ledger/events.ts";
import { nextAction, overrideFor } from "../plans/state/advice.ts";
import { logTitle } from "../plans/state/plan.ts";
import type { PlanState } from "../plans/state/state.ts";
import { loadState } from "../plans/store/load.ts";
import { changePlan } from "../workflow/recording/change_plan.ts";
import { askSecondOpinion, needsSecondOpinion } from "../workflow/runs/second_opinion.ts";
import { runnerOf } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { branchInTheWay, commitWork } from "./commits.ts";
import { adviseOnOpening, type Delivery, type Publisher, type Shipment } from "./delivery.ts";
import { describePlan } from "./description.ts";
import { findForge } from "./forge.ts";
import { prepareGitLab } from "./gitlab.ts";
import { commitMessage, pullRequestTitle } from "./messages.ts";
import { commitNotes, findNotesToShip } from "./notes.ts";
import { prepareGitHub } from "./pull_requests.ts";
import { type CheckedPush, preparePush } from "./push.ts";
import { findReadyBranches, refuseUnlessApproved } from "./readiness.ts";
import { explainWaitInFork, requirePushedBase } from "./stacks.ts";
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

interface Prepared {
  delivery: Delivery;
  publisher: Publisher;
  push: CheckedPush;
}

export interface ShipOptions {
  dryRun?: boolean;
  /** Whether new pull requests are drafts. `ship.draft` in the config also makes them so. */
  draft?: boolean;
  /** Once this is aborted, nothing more is pushed. */
  stop?: AbortSignal;
}

/** For a host where vaultgate cannot open the pull request, or for no remote at all. */
function pushOnly(delivery: Delivery): Publisher {
  const { work, shipment } = delivery;
  async function publish(push: CheckedPush): Promise<void> {
    if (!work.remote) {
      shipment.rest = "It has no remote. Add one and ship again.";
      return;
    }
    await push.send();
    shipment.pushed = true;
    shipment.rest = explainWaitInFork(delivery) ?? adviseOnOpening(delivery);
  }
  return { publish };
}

async function choosePublisher(delivery: Delivery): Promise<Publisher | undefined> {
  const { work, shipment } = delivery;
  if (!work.remote) return pushOnly(delivery);
  const forge = await findForge(work, work.options);
  if (forge.kind === "github") return prepareGitHub(delivery, forge);
  // A GitLab of one's own may have any name. Other hosts ignore its push options.
  const pipeline = ["cat-file", "-e", `${shipment.commit}:.gitlab-ci.yml`];
  const isGitLab = forge.kind === "gitlab" || !(await tryGit(pipeline, work.options)).code;
  return isGitLab ? prepareGitLab(delivery, forge) : pushOnly(delivery);
}

/** Runs a stage for one repo. If it fails, the other repos are still shipped. */
function attempt<T>({ shipment }: Delivery, stage: () => Promise<T>): Promise<T | undefined> {
  return unlessFailed(stage, (cause) => shipment.error = cause);
}

/** Checks every branch before any is pushed. A refusal stops them all. */
async function prepareAll(deliveries: Delivery[]): Promise<Prepared[]> {
  const prepared: Prepared[] = [];
  for (const delivery of deliveries) {
    const { workspace, plan, work, shipment } = delivery;
    shipment.commit = await commitAt(`refs/heads/${work.branch}`, work.options);
    const publisher = await attempt(delivery, () => choosePublisher(delivery));
    if (!publisher) continue;
    try {
      const push = await preparePush(workspace, plan, work, shipment.commit!);
      shipment.unconfirmed = push.unconfirmed;
      prepared.push({ delivery, publisher, push });
    } catch (error) {
      if (error instanceof Refusal || !isExpected(error)) throw error;
      shipment.error = explain(error);
    }
  }
  return prepared;
}

async function shipAll(
  workspace: Workspace,
  state: PlanState,
  deliveries: Delivery[],
  stop?: AbortSignal,
): Promise<void> {
  const { plan } = state;
  const own = deliveries.filter(({ work }) => !work.tip);
  const steps = state.steps.filter(({ phase }) => phase === "approved").map(({ step }) => step);
  for (const { work } of own) {
    await commitWork(workspace, plan.id, work, steps, commitMessage(state, work.repos));
  }
  // The notes come last, so that they name every repo's commit.
  for (const { work } of own) await commitNotes(workspace, plan, work);

  const prepared = await prepareAll(deliveries);
  for (const { delivery, publisher, push } of prepared) {
    updateBodies(state, deliveries);
    await attempt(delivery, async () => {
      if (stop?.aborted) throw new Failure("The run was interrupted.");
      if (delivery.work.remote) await requirePushedBase(delivery);
      await publisher.publish(push);
    });
  }
  updateBodies(state, deliveries);
  for (const { publisher } of prepared) await publisher.describe?.();
}

/** Writes each description, with the addresses that are known so far. */
function updateBodies(state: PlanState, deliveries: Delivery[]): void {
  const all = deliveries.map(({ shipment }) => shipment);
  for (const { work, shipment } of deliveries) {
    const others = all.filter((other) => other !== shipment);
    const template = readRequestTemplate(work.workTree);
    shipment.body = describePlan(state, work.repos, others, {
      template,
      unconfirmed: shipment.unconfirmed,
      issue: shipment.closes,
    });
  }
}

/** Records each pull request that is new or has changed. */
function recordPullRequests(
  workspace: Workspace,
  id: string,
  shipments: Shipment[],
): Promise<PlanState> {
  return changePlan(workspace, id, ({ plan }) => ({
    events: shipments.flatMap(({ repos, url, pushed, merged }): Shipped[] => {
      const state = merged ? "merged" : "open";
      const isNews = url && pushed && plan.history.pullRequests.get(url)?.state !== state;
      return isNews ? [{ kind: "shipped", repos, url, state }] : [];
    }),
  }));
}

async function shipWithLock(
  workspace: Workspace,
  id: string,
  { dryRun = false, draft, stop }: ShipOptions,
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
  for (const notice of found.all.flatMap(({ personsWork }) => describePersonsWork(personsWork))) {
    workspace.env.warn(notice);
  }
  const title = pullRequestTitle(state.plan);
  const text = { title, body: "", draft: draft || workspace.config.ship.draft };
  const deliveries: Delivery[] = [];
  for (const work of found.all.filter(({ files }) => files.length)) {
    const { repos, branch, base, files } = work;
    const notes = await findNotesToShip(workspace, state.plan, work) ? true : undefined;
    const shipment = { repos, branch, base, files, notes, pushed: false, ...text };
    deliveries.push({ workspace, plan: state.plan, work, shipment });
  }
  const leftOut = [...found.leftOut, ...await listSubmoduleEdits(workspace, state.plan)];
  updateBodies(state, deliveries);
  if (!dryRun) await shipAll(workspace, state, deliveries, stop);
  const repos = deliveries.map(({ shipment }) => shipment);
  const urls = repos.flatMap(({ url, pushed }) => pushed && url || []);
  if (urls.length) {
    const session = workspace.env.session ?? state.plan.history.dispatches.at(-1)?.session;
    const text = `Shipped ${id}: ${urls.join(", ")}`;
    await journal(workspace, {
      text,
      title: logTitle("Shipped", state.plan),
      isOutcome: true,
      session,
    });
    // Notes that were pushed would differ from the vault's again.
    if (!repos.some(({ notes }) => notes)) await recordPullRequests(workspace, id, repos);
  }
  if (!dryRun && !repos.some(({ error }) => error)) {
    await warnOnFailure(workspace.env, `${id} is shipped.`, () => leaveWorktrees(workspace, id));
  }
  return { plan: id, dryRun, repos, namesRepos: state.plan.namesRepos, leftOut };
}

export function shipPlan(
  workspace: Workspace,
  id: string,
  options: ShipOptions = {},
): Promise<ShipReport> {
  // Plans share repos, so one is shipped at a time.
  const folder = `${workspace.state}/shipping`;
  Deno.mkdirSync(folder, { recursive: true });
  const seconds = runnerOf(workspace) ? Infinity : undefined;
  return withLock(folder, () => shipWithLock(workspace, id, options), seconds);
}
