// Runs checks on a clean checkout of given commits, which is set up like a plan's worktrees.
import { Failure } from "../base/errors.ts";
import { withLock } from "../base/lock.ts";
import { below, parentOf } from "../base/paths.ts";
import { entryNames } from "../base/read.ts";
import { remove } from "../base/write.ts";
import { checkoutsIn } from "../evidence/checkouts/checkouts.ts";
import { splitCd } from "../evidence/checks/command.ts";
import { readCheckRuns } from "../evidence/checks/results.ts";
import { type CheckTarget, listCheckTargets, tasksOf } from "../evidence/checks/targets.ts";
import type { WantedCheck } from "../evidence/checks/wanted.ts";
import { readStatus } from "../git/status.ts";
import type { Plan } from "../plans/state/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import {
  folderOfSet,
  layOutWorktrees,
  listOwnWorktrees,
  MARKERS,
  withWorktrees,
} from "./layout.ts";
import { discardWorktree, makeWorktree } from "./make.ts";
import { explainWrongImports } from "./python.ts";
import { runScript, type ScriptResult } from "./scripts.ts";
import { setUpWorktree } from "./set_up.ts";

const CLEAN = "clean";

export interface CleanRun {
  failures: Map<WantedCheck, ScriptResult>;
  /** The untracked files that the checks created, by the top of the person's work tree. */
  created: Map<string, string[]>;
  /** Set when the checks may have imported the person's checkout, and so prove nothing. */
  isDoubtful?: boolean;
}

/** `commits` has one for each repo that the checks need. It throws if the set-up fails. */
export function checkCleanCheckout(
  workspace: Workspace,
  plan: Plan,
  commits: Record<string, string>,
  checks: WantedCheck[],
): Promise<CleanRun> {
  const lock = `${workspace.state}/clean/${plan.id}`;
  Deno.mkdirSync(lock, { recursive: true });
  return withLock(lock, () => runChecksOn(workspace, plan, commits, checks), Infinity);
}

async function runChecksOn(
  workspace: Workspace,
  plan: Plan,
  commits: Record<string, string>,
  checks: WantedCheck[],
): Promise<CleanRun> {
  const hosts = checkoutsIn(workspace, undefined, Object.keys(commits));
  const branches = new Map(hosts.map(({ workTree }) => [workTree.root, "HEAD"]));
  const layout = layOutWorktrees(workspace, plan.id, CLEAN, branches);
  const clean = withWorktrees(plan, layout);
  const worktrees = listOwnWorktrees(workspace, layout);
  const result: CleanRun = { failures: new Map(), created: new Map() };
  try {
    for (const worktree of worktrees) {
      const commit = worktree.repos.map((repo) => commits[repo]).find(Boolean)!;
      await discardWorktree(workspace, worktree);
      await makeWorktree(workspace, worktree, commit);
    }
    for (const worktree of worktrees) await setUpWorktree(workspace, worktree);
    const problem = await explainWrongImports(workspace, plan, worktrees);
    if (problem && plan.history.worktrees) throw new Failure(problem);
    // A plan that works in the person's checkout has its code there too.
    if (problem) workspace.env.warn(problem);
    result.isDoubtful = problem !== undefined;
    const targets = listCheckTargets(workspace, clean, Object.keys(layout.repos), []);
    for (const check of checks) {
      for (const { script, folder, places } of tasksOf(workspace, clean, check, targets, "/")) {
        const own = findPackageFolder(workspace, plan, check, places[0]);
        const run = await runScript(workspace, script, own ?? folder);
        if (run.failed) result.failures.set(check, run);
      }
    }
    for (const { host, options } of worktrees) {
      const untracked = (await readStatus(options)).filter(({ kind }) => kind === "untracked");
      result.created.set(host.root, untracked.map(({ path }) => path));
    }
    return result;
  } finally {
    for (const worktree of worktrees.toReversed()) await discardWorktree(workspace, worktree);
    const folder = folderOfSet(workspace, layout.top);
    const isAlone = entryNames(parentOf(folder)).every((name) => [CLEAN, MARKERS].includes(name));
    remove(isAlone ? parentOf(folder) : folder);
  }
}

/** The folder of the clean checkout that matches the one in which a step's own check last passed. */
function findPackageFolder(
  workspace: Workspace,
  plan: Plan,
  { command, own }: WantedCheck,
  { repo, path }: CheckTarget,
): string | undefined {
  const last = readCheckRuns(workspace, repo).findLast((run) =>
    run.passed && run.plan === plan.id && run.command === command
  );
  const folder = own && last && !splitCd(command).dir && below(last.place, last.folder);
  return folder ? `${path}/${folder}` : undefined;
}
