// In the person's checkout, a plan stops when the branch changes under it. Each dispatch records the
// branch, and dispatches, commits and `plan:ship` all ask here whether the plan may go on.
import { isFolder } from "../../base/read.ts";
import { commitAt } from "../../git/log.ts";
import { currentBranch, findWorkTree, type WorkTree } from "../../git/work_tree.ts";
import type { Switched } from "../../ledger/events.ts";
import { overrideFor } from "../../plans/state/advice.ts";
import { type Plan, planRepos } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** A repo whose checked-out branch the plan may not go on with. */
export interface BranchChange {
  repo: string;
  /** The branch that the plan last worked on. */
  recorded: string;
  /** Absent when HEAD is detached. */
  current?: string;
}

/** Whether the plan's work is in the repos' own folders, and not in linked worktrees. */
function worksInPersonsCheckout({ history }: Plan): boolean {
  return !history.worktrees && !history.linkedWorktrees.size;
}

function listWorkTrees(workspace: Workspace, plan: Plan, repos: string[]): [string, WorkTree][] {
  if (!worksInPersonsCheckout(plan)) return [];
  return workspace.repos.flatMap(({ name, path }): [string, WorkTree][] => {
    const workTree = repos.includes(name) && isFolder(path) && findWorkTree(path);
    return workTree ? [[name, workTree]] : [];
  });
}

/** The branch that each of the repos has checked out, for a dispatch to record. */
export async function readBranches(
  workspace: Workspace,
  plan: Plan,
  repos: string[],
): Promise<Record<string, string>> {
  const branches: Record<string, string> = {};
  for (const [repo, workTree] of listWorkTrees(workspace, plan, repos)) {
    const branch = await currentBranch(workTree, workspace.env);
    if (branch) branches[repo] = branch;
  }
  return branches;
}

async function listOtherBranches(
  workspace: Workspace,
  plan: Plan,
  repos: string[],
): Promise<(BranchChange & { workTree: WorkTree })[]> {
  const changes = [];
  for (const [repo, workTree] of listWorkTrees(workspace, plan, repos)) {
    const recorded = plan.history.workBranches[repo]?.branch;
    const current = recorded && await currentBranch(workTree, workspace.env);
    if (recorded && current !== recorded) changes.push({ repo, recorded, current, workTree });
  }
  return changes;
}

/** The repos, of `repos` or else of the plan, in which it must stop. */
export async function findBranchChanges(
  workspace: Workspace,
  plan: Plan,
  repos = planRepos(plan),
): Promise<BranchChange[]> {
  const changes = await listOtherBranches(workspace, plan, repos);
  if (!changes.length) return [];
  const { mayFollow } = await import("./following.ts");
  const follows = await Promise.all(
    changes.map((change) => mayFollow(workspace, plan, change.workTree, change)),
  );
  return changes.filter((_, at) => !follows[at]);
}

/** A sentence for each repo in which the plan must stop, with the ways on. */
export async function describeBranchChanges(
  workspace: Workspace,
  plan: Plan,
  repos?: string[],
): Promise<string[]> {
  return (await findBranchChanges(workspace, plan, repos)).map(({ repo, recorded, current }) => {
    const back =
      `The work of ${plan.id} in ${repo} is on the branch ${recorded}, which is not checked out. Switch to it.`;
    if (!current) return back;
    return `${back} That is for the user to do, as ${current} may hold their own work. ` +
      `To carry on with the plan on ${current} instead, they can type ${
        overrideFor(plan, "accept")
      }.`;
  });
}

/**
 * The events for branches that were checked out while an agent ran, and that none of its `commands`
 * names. Somebody else wanted those for other work, so the plan never follows them by itself.
 */
export async function findForeignSwitches(
  workspace: Workspace,
  plan: Plan,
  repos: string[],
  commands: string[],
): Promise<Switched[]> {
  const events: Switched[] = [];
  for (const change of await listOtherBranches(workspace, plan, repos)) {
    const { repo, recorded, current, workTree } = change;
    if (!current || commands.some((command) => command.includes(current))) continue;
    const options = { cwd: workTree.root, env: workspace.env };
    const isRenamed = !await commitAt(`refs/heads/${recorded}`, options);
    if (!isRenamed) events.push({ kind: "switched", repo, branch: current });
  }
  return events;
}
