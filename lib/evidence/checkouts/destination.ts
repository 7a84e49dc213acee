// Where a checkout's work goes: the branch that carries it, and the one that it is to be merged into.
import { slugify } from "../../base/slug.ts";
import { emptyTree } from "../../git/edits.ts";
import { commitAt, mergeBase } from "../../git/log.ts";
import { gitLines, type GitOptions, gitSetting, gitValue } from "../../git/run.ts";
import type { WorkTree } from "../../git/work_tree.ts";
import { isTrunk, nearestBase } from "../../knowledge/tasks/branch.ts";
import { baseBranch } from "../../ledger/history.ts";
import { listPlans } from "../../plans/notes/files.ts";
import { type Plan, planRepos } from "../../plans/state/plan.ts";
import { readHistoryOrEmpty } from "../../plans/store/histories.ts";
import { isOwnPlan } from "../../plans/store/ownership.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { isOthersBranch, isPushedByPlan } from "./ownership.ts";

export interface Destination {
  /** The branch that is checked out. Absent when HEAD is detached. */
  current?: string;
  /** The branch to commit to and push. */
  branch?: string;
  /** The branch that the pull request goes into. */
  base?: string;
  /** The other plan that owns `base`, if one does. */
  stackedOn?: string;
  /** The remote to push to, and the one that has the base. They differ in a fork. */
  remote?: string;
  baseRemote?: string;
}

/** Where a branch's base is recorded. `gh` reads the same setting. */
export function baseSetting(branch: string): string {
  return `branch.${branch}.gh-merge-base`;
}

/** A plan's branch name, and the fallback for when a branch named after the feature exists. */
function branchNames(plan: string): string[] {
  return ["/", "-"].map((separator) => plan.split("/").map(slugify).join(separator));
}

/** The plan whose branch this is. */
export function planOfBranch(workspace: Workspace, branch: string | undefined): string | undefined {
  return branch && listPlans(workspace).find((id) => branchNames(id).includes(branch));
}

/** Whether `plan` is a quick one that adds to the pull request of `owner`, a plan that the person has shipped. */
export async function addsToPlan(
  workspace: Workspace,
  plan: string,
  owner: string,
): Promise<boolean> {
  if (!plan.startsWith("quick/")) return false;
  const history = await readHistoryOrEmpty(workspace, owner);
  const isOpen = history.pullRequests.values().some(({ state }) =>
    state === "open" || state === "green"
  );
  return isOpen && history.ending === "closed" && await isOwnPlan(workspace, history);
}

export async function branchFor(plan: string, options: GitOptions): Promise<string> {
  const [nested, flat] = branchNames(plan);
  return await commitAt(`refs/heads/${nested.split("/")[0]}`, options) ? flat : nested;
}

/** Each branch of a remote, as `origin/main`, with its commit. */
async function remoteBranches(options: GitOptions): Promise<Map<string, string>> {
  const format = "--format=%(refname:lstrip=2) %(objectname) %(symref)";
  const lines = await gitLines(["for-each-ref", format, "refs/remotes"], options);
  const rows = lines.map((line) => line.split(" ")).filter(([, , target]) => !target);
  return new Map(rows.map(([name, commit]) => [name, commit]));
}

/** The base of a branch. A pull request cannot go into one that is only local. */
async function guessBase(
  workspace: Workspace,
  { current, baseRemote }: Destination,
  remotes: string[],
  options: GitOptions,
): Promise<string | undefined> {
  if (!await commitAt("HEAD", options)) return;
  const hosted = await remoteBranches(options);
  const isFetched = hosted.keys().some((name) => name.startsWith(`${baseRemote}/`));
  const planned = new Set(listPlans(workspace).flatMap(branchNames));
  const canBeBase = (name: string): boolean =>
    !isFetched || hosted.has(`${baseRemote}/${name}`) || planned.has(name);
  const { base } = await nearestBase(current, options, canBeBase);
  const remote = remotes.find((each) => base?.startsWith(`${each}/`));
  const name = remote ? base?.slice(remote.length + 1) : base;
  return name === current ? undefined : name;
}

interface DestinationOptions {
  /** The plan whose work is to be committed. By default the branch is described as it is. */
  plan?: string;
  /** The branch or commit to ask about. The default is what is checked out. */
  branch?: string;
  /** Set when the checked-out branch is known to be one that the plan must not push to. */
  isBase?: boolean;
}

export async function destinationOf(
  workspace: Workspace,
  { root }: WorkTree,
  { plan, branch: asked, isBase }: DestinationOptions = {},
): Promise<Destination> {
  const options = { cwd: root, env: workspace.env };
  const [shown, remotes, preferred] = await Promise.all([
    gitValue(["branch", "--show-current"], options),
    gitLines(["remote"], options),
    gitSetting("remote.pushDefault", options),
  ]);
  const current = asked ?? (shown || undefined);
  const remote = [preferred, "origin", remotes[0]].find((name) => name && remotes.includes(name));
  const baseRemote = ["upstream", "origin"].find((name) => remotes.includes(name)) ?? remote;
  const recordedBase = async (branch: string | undefined): Promise<string | undefined> => {
    const name = branch && await gitSetting(baseSetting(branch), options);
    // A base that was merged and deleted is no base any more.
    const kept = name &&
      (await commitAt(`refs/heads/${name}`, options) ??
        await commitAt(`refs/remotes/${baseRemote}/${name}`, options));
    return kept && name;
  };
  const onTrunk = current !== undefined && await isTrunk(current, options);
  const ownBase = await recordedBase(current) ??
    (onTrunk ? current : await guessBase(workspace, { current, baseRemote }, remotes, options));
  const owner = planOfBranch(workspace, current);
  const isShared = async (name: string): Promise<boolean> =>
    // A branch that is based on no other is a trunk, whatever its name.
    isBase || onTrunk || !ownBase ||
    (await isOthersBranch(baseRemote!, name, ownBase, options) &&
      !await isPushedByPlan(await readHistoryOrEmpty(workspace, plan!), remote!, name, options));
  const needsBranch = plan !== undefined && current !== undefined &&
    (owner
      ? owner !== plan && (isBase || !await addsToPlan(workspace, plan, owner))
      : await isShared(current));
  const branch = needsBranch ? await branchFor(plan, options) : current;
  const base = needsBranch ? await recordedBase(branch) ?? current : ownBase;
  const basePlan = planOfBranch(workspace, base);
  const stackedOn = basePlan === plan ? undefined : basePlan;
  return { current, branch, base, stackedOn, remote, baseRemote };
}

/**
 * The commit from which a pull request for `tip` would show changes. The remote's copy of the base
 * counts, since commits that only the local one has would be pushed too.
 */
async function forkPoint(
  { base, baseRemote, stackedOn }: Destination,
  tip: string,
  options: GitOptions,
): Promise<string | undefined> {
  if (!base) return;
  const refs = [`refs/remotes/${baseRemote}/${base}`, `refs/heads/${base}`];
  // Another plan's commits are that plan's to review, pushed or not, so its local branch comes
  // first.
  for (const ref of stackedOn ? refs.reverse() : refs) {
    const commit = await commitAt(ref, options);
    if (commit) return mergeBase([commit, tip], options);
  }
}

/** The commit or tree since which a plan ships changes. The final review and `plan:ship` must agree on it. */
export async function shippedSince(
  workspace: Workspace,
  plan: Plan,
  destination: Destination,
  repo: string,
  tip: string | undefined,
  options: GitOptions,
): Promise<string> {
  const began = plan.history.start[repo]?.head;
  const { branch, base, remote, baseRemote, stackedOn } = destination;
  if (tip && stackedOn) {
    // This plan's work may have been committed on the other plan's branch, so that tip cannot be
    // used.
    const { commits } = await readHistoryOrEmpty(workspace, stackedOn);
    const theirs = commits.findLast((each) => each.repo === repo)?.commit;
    const bases = [base, await gitSetting(baseSetting(base!), options)];
    const names = [began, theirs, ...bases.map((name) => `refs/remotes/${baseRemote}/${name}`)];
    const known = await Promise.all(names.flatMap((name) => name ? commitAt(name, options) : []));
    const since = await mergeBase([tip, ...known.filter((each) => each !== undefined)], options);
    if (since) return since;
  }
  const fork = tip && await forkPoint(destination, tip, options);
  if (fork && await commitAt(`refs/remotes/${baseRemote}/${base}`, options)) return fork;
  // A base that is only local may itself hold commits made during the plan.
  const start = tip && began && await mergeBase([fork ?? tip, began], options);
  // The push would also publish the earlier commits that no remote has.
  const published = [...await remoteBranches(options)]
    .flatMap(([name, commit]) => name === `${remote}/${branch}` ? [] : commit);
  const since = start && published.length
    ? await mergeBase([start, ...new Set(published)], options)
    : start;
  return since ?? await emptyTree(options);
}

/** Warns if the plan's work will join or stack on another plan's, while the person can still go back to the trunk. */
export function warnOfStacking(workspace: Workspace, plan: Plan): void {
  for (const repo of planRepos(plan)) {
    const base = baseBranch(plan.history, repo);
    const current = plan.history.bases[0]?.checkedOut?.[repo];
    const other = planOfBranch(workspace, current);
    if (!other || other === plan.id) continue;
    const effect = base === current
      ? "this plan's pull request will stack on that one"
      : "this change will be added to its pull request";
    workspace.env.warn(
      `${repo} is on the branch of ${other}, so ${effect}. For unrelated work, switch to the trunk.`,
    );
  }
}
