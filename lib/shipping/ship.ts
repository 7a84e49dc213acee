// `plan:ship`. Each stage looks at what is already there, so a second run finishes what a failure left.
import type { Environment } from "../base/environment.ts";
import { Failure, Refusal, unlessFailed, warnOnFailure } from "../base/errors.ts";
import { withLock } from "../base/lock.ts";
import { slugify } from "../base/slug.ts";
import { splitLines } from "../base/text.ts";
import { writeFile } from "../base/write.ts";
import { shellQuote } from "../claude/shell.ts";
import { gitSetting, planOfBranch, shippedSince } from "../evidence/checkouts/destination.ts";
import { gitAsPerson } from "../git/commit.ts";
import { commitAt, mergeBase } from "../git/log.ts";
import { journal } from "../knowledge/memory/journal.ts";
import { commandFor, nextAction, overrideFor } from "../plans/state/advice.ts";
import type { Plan } from "../plans/state/plan.ts";
import type { PlanState } from "../plans/state/state.ts";
import { loadState } from "../plans/store/load.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { askSecondOpinion, needsSecondOpinion } from "../workflow/runs/second_opinion.ts";
import { branchInTheWay, commitWork, recordBaseBranch } from "./commits.ts";
import { commitMessage, describePlan, pullRequestTitle, withDescription } from "./description.ts";
import { commitNotes } from "./notes.ts";
import {
  createArguments,
  editPullRequest,
  findPullRequest,
  forkOwner,
  NoGitHub,
  openPullRequest,
} from "./github.ts";
import {
  findReadyBranches,
  type ReadyBranch,
  refuseUnlessApproved,
  requireCoverage,
} from "./readiness.ts";
import type { PlanBranch } from "./branches.ts";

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

interface Stage {
  work: ReadyBranch;
  shipment: Shipment;
  /** The pull request's description as GitHub has it. */
  published?: string;
}

const HOOK_CHANGED = "a commit hook changed the content, so nothing was pushed";

/** A plan that stacks on another goes to that one's base once the other is merged. */
async function settleBase(
  workspace: Workspace,
  plan: Plan,
  { work, shipment }: Stage,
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
    const rebase = ["git", "rebase", "--onto", `${work.baseRemote}/${work.base}`, merged];
    await requireCoverage(
      workspace,
      plan,
      work,
      shipment.commit!,
      `its base is merged, and unless you fetch and run \`${
        rebase.map(shellQuote).join(" ")
      }\`, no receipt covers what it would bring to ${work.base}`,
    );
  }
  if (!work.stackedOn) return;
  const options = { cwd: work.workTree.root, env: workspace.env };
  const pushed = await commitAt(`refs/remotes/${work.remote}/${work.base}`, options);
  const since = await shippedSince(workspace, plan, work, work.repos[0], shipment.commit, options);
  if (pushed && await mergeBase([pushed, since], options) === since) return;
  throw new Failure(
    `Cannot push ${work.branch}: it stacks on ${work.base}, which is not pushed. Run \`${
      commandFor({ id: work.stackedOn }, "plan:ship")
    }\` first.`,
  );
}

/** Pushes the commit that was verified, whatever the branch has become since. */
async function push(
  { workTree, remote, branch }: PlanBranch,
  commit: string,
  env: Environment,
): Promise<void> {
  const refspec = `${commit}:refs/heads/${branch}`;
  await gitAsPerson(`push ${branch} to ${remote}`, [
    "push",
    "--quiet",
    "--no-follow-tags",
    "--",
    remote!,
    refspec,
  ], workTree);
  if (await gitSetting(`branch.${branch}.merge`, { cwd: workTree.root, env })) return;
  await gitAsPerson("record the remote", ["config", `branch.${branch}.remote`, remote!], workTree);
  await gitAsPerson("record the remote", [
    "config",
    `branch.${branch}.merge`,
    `refs/heads/${branch}`,
  ], workTree);
}

/** Saves the description, and gives the command that would open the pull request with it. */
function byHand(
  { state }: Workspace,
  plan: string,
  { work, shipment }: Stage,
  fork?: string,
): string {
  const file = `${state}/shipping/${plan}/${slugify(work.repos[0])}.md`;
  writeFile(file, `${shipment.body}\n`);
  return ["gh", "pr", ...createArguments(work, shipment.title, fork), "--body-file", file].map(
    shellQuote,
  )
    .join(" ");
}

async function publish(workspace: Workspace, plan: Plan, stage: Stage): Promise<void> {
  const { work, shipment } = stage;
  if (!work.remote) {
    shipment.rest = `It has no remote. Add one and ship again, or push ${work.branch} and run: ${
      byHand(workspace, plan.id, stage)
    }`;
    return;
  }
  const fork = await forkOwner(work, workspace.env);
  // Without `gh` the branch is still pushed, so its error waits.
  const found = await findPullRequest(work, work.branch, fork).catch((error: Error) => error);
  if (
    !(found instanceof Error) && found?.state === "MERGED" && found.headRefOid === shipment.commit
  ) {
    Object.assign(shipment, { url: found.url, merged: true, pushed: true });
    return;
  }
  await settleBase(workspace, plan, stage, fork);
  await push(work, shipment.commit!, workspace.env);
  shipment.pushed = true;
  if (work.stackedOn && work.remote !== work.baseRemote) {
    shipment.rest =
      `No pull request was opened, because it stacks on ${work.base}, which only your fork has. Ship again once that is merged.`;
  } else if (found instanceof NoGitHub) {
    shipment.rest = `No pull request was opened, because ${found.message}. To open it: ${
      byHand(workspace, plan.id, stage, fork)
    }`;
  } else if (found instanceof Error) throw found;
  else if (found?.state === "OPEN") [shipment.url, stage.published] = [found.url, found.body];
  else {
    stage.published = withDescription("", plan.id, shipment.body);
    shipment.url = await openPullRequest(work, shipment.title, stage.published, fork);
  }
}

async function shipAll(workspace: Workspace, state: PlanState, stages: Stage[]): Promise<void> {
  const { plan } = state;
  const own = stages.filter(({ work }) => !work.tip);
  const steps = state.steps.filter(({ phase }) => phase === "approved").map(({ step }) => step);
  for (const { work } of own) {
    await commitWork(workspace, plan.id, work, steps, commitMessage(state, work.repos));
  }
  // The notes come last, so that they name every repo's commit.
  for (const { work } of own) await commitNotes(workspace, plan, work);
  for (const { work, shipment } of stages) {
    shipment.commit = await commitAt(`refs/heads/${work.branch}`, {
      cwd: work.workTree.root,
      env: workspace.env,
    });
    await requireCoverage(workspace, plan, work, shipment.commit!, HOOK_CHANGED);
  }

  for (const stage of stages) {
    describe(state, stages);
    await unlessFailed(
      () => publish(workspace, plan, stage),
      (cause) => stage.shipment.error = cause,
    );
  }
  describe(state, stages);
  for (const stage of stages) {
    const { work, shipment: { url, body }, published } = stage;
    if (!url || published === undefined) continue;
    const wanted = withDescription(published, plan.id, body);
    if (wanted !== splitLines(published).join("\n").trim()) {
      await warnOnFailure(
        workspace.env,
        `The description of ${url} is out of date.`,
        () => editPullRequest(work, url, wanted),
      );
    }
  }
}

/** Writes each description, with the addresses that are known so far. */
function describe(state: PlanState, stages: Stage[]): void {
  const all = stages.map(({ shipment }) => shipment);
  for (const each of all) {
    each.body = describePlan(
      state,
      each.repos,
      all.filter((other) => other !== each),
    );
  }
}

async function shipHeld(workspace: Workspace, id: string, dryRun: boolean): Promise<ShipReport> {
  let state = await loadState(workspace, id);
  refuseUnlessApproved(state);
  let found = await findReadyBranches(workspace, state);
  if (!dryRun && needsSecondOpinion(workspace, state)) {
    // It is shown the work tree.
    const away = found.all.find(({ tip }) => tip);
    if (away) throw branchInTheWay(away);
    state = await askSecondOpinion(workspace, state);
    if (!state.final.seconded) {
      throw new Refusal(
        `Cannot ship ${id}: the second reviewer asks for changes. ${
          nextAction(state)
        } To overrule it, the user can type ${overrideFor(state.plan, "approve")}.`,
      );
    }
    found = await findReadyBranches(workspace, state);
  }
  const title = pullRequestTitle(state.plan);
  const stages = found.all.filter(({ files }) => files.length).map((work): Stage => {
    const { repos, branch, base, files } = work;
    return { work, shipment: { repos, branch, base, files, pushed: false, title, body: "" } };
  });
  describe(state, stages);
  if (!dryRun) await shipAll(workspace, state, stages);
  const repos = stages.map(({ shipment }) => shipment);
  const urls = repos.flatMap(({ url }) => url ?? []);
  if (urls.length) {
    const session = workspace.env.session ??
      state.plan.history.dispatches.at(-1)?.session;
    await journal(workspace, {
      text: `Shipped ${id}: ${urls.join(", ")}`,
      title: `Work on ${id}`,
      session,
    });
  }
  return { plan: id, dryRun, repos, leftOut: found.leftOut };
}

export function shipPlan(workspace: Workspace, id: string, dryRun = false): Promise<ShipReport> {
  // Plans share repos, so one is shipped at a time.
  const folder = `${workspace.state}/shipping`;
  Deno.mkdirSync(folder, { recursive: true });
  return withLock(folder, () => shipHeld(workspace, id, dryRun));
}
