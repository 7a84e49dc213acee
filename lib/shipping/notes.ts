// With `ship.notes`, a repo that tracks the vault ships the plan's notes too, for its CI to read.
import { below, lastName } from "../base/paths.ts";
import { readBytes } from "../base/read.ts";
import { writeFile } from "../base/write.ts";
import { gitPaths, tryGit } from "../git/run.ts";
import { findWorkTree } from "../git/work_tree.ts";
import { approvedFiles } from "../ledger/history.ts";
import { LEDGER_FILE } from "../plans/notes/files.ts";
import type { Plan } from "../plans/state/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { listOwnWorktrees } from "../worktrees/layout.ts";
import { findPlanBranches, type PlanBranch } from "./branches.ts";
import { commitOnly } from "./staging.ts";

function listGitFiles(args: string[], { options }: PlanBranch): Promise<string[]> {
  return gitPaths(["--literal-pathspecs", "ls-files", "-z", ...args], options);
}

/** The plan's folder from the work tree's top, if the checkout tracks the vault and notes are shipped. */
export async function findNotesToShip(work: PlanBranch): Promise<string | undefined> {
  const { workspace, plan, workTree } = work;
  if (!workspace.config.ship.notes) return;
  const worktrees = listOwnWorktrees(workspace, plan.history.worktrees);
  const { root } = worktrees.find(({ root }) => root === workTree.root)?.host ?? workTree;
  const vault = below(root, workspace.vault);
  const folder = below(root, plan.folder);
  const tracked = folder && await listGitFiles(["--", vault || "."], work);
  return tracked?.length ? folder : undefined;
}

export async function commitNotes(work: PlanBranch): Promise<void> {
  const { plan } = work;
  const folder = await findNotesToShip(work);
  if (!folder) return;
  // Whatever else the person keeps in the plan's folder stays behind.
  const notes = [plan.master, ...plan.steps, ...plan.dropped].map(({ path }) => lastName(path));
  const own = [LEDGER_FILE, ...notes].map((name) => `${folder}/${name}`);
  for (const path of plan.history.worktrees ? own : []) {
    const bytes = readBytes(`${plan.folder}/${lastName(path)}`, Infinity);
    if (bytes) writeFile(`${work.workTree.root}/${path}`, bytes);
  }
  const files = await listGitFiles(["-co", "--exclude-standard", "--", folder], work);
  await commitOnly(work, {
    present: files.filter((path) => own.includes(path)),
    removed: [],
    message: `Record the plan and reviews of ${plan.id}\n`,
  });
}

/** Commits a closed plan's notes before `plan:run` leaves its branch. */
export async function commitClosedNotes(workspace: Workspace, plan: Plan): Promise<void> {
  if (!workspace.config.ship.notes || !findWorkTree(workspace.vault)) return;
  for (const work of (await findPlanBranches(workspace, plan, approvedFiles(plan.history))).work) {
    if (work.branch === work.current) await commitNotes(work);
  }
}

/** Whether the repo tracks the vault, but the commit's ledger lacks the plan's last approval. */
export async function lacksNotes(work: PlanBranch, commit: string): Promise<boolean> {
  const folder = await findNotesToShip(work);
  if (!folder) return false;
  const blob = `${commit}:${folder}/${LEDGER_FILE}`;
  const { stdout } = await tryGit(["cat-file", "blob", blob], work.options);
  return work.plan.history.approvals.slice(-1).some(({ sum }) => !stdout.includes(sum));
}
