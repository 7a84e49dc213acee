// A repo that tracks the vault ships the plan's folder too, since its CI reads the receipts there.
import { below } from "../base/paths.ts";
import { git, type GitOptions, tryGit } from "../git/run.ts";
import { findWorkTree } from "../git/work_tree.ts";
import { approvedFiles } from "../ledger/history.ts";
import { LEDGER_FILE } from "../plans/notes/files.ts";
import type { Plan } from "../plans/state/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { findPlanBranches, type PlanBranch } from "./branches.ts";
import { commitOnly } from "./commits.ts";

function optionsOf({ env }: Workspace, { workTree }: PlanBranch): GitOptions {
  return { cwd: workTree.root, env };
}

async function listGitFiles(args: string[], options: GitOptions): Promise<string[]> {
  const listed = await git(["--literal-pathspecs", "ls-files", "-z", ...args], options);
  return listed.split("\0").filter(Boolean);
}

/** The plan's folder from the work tree's top, if the checkout tracks the vault. */
async function trackedFolder(
  workspace: Workspace,
  plan: Plan,
  work: PlanBranch,
): Promise<string | undefined> {
  const [vault, folder] = [workspace.vault, plan.folder].map((path) =>
    below(work.workTree.root, path)
  );
  const tracked = folder && await listGitFiles(["--", vault || "."], optionsOf(workspace, work));
  return tracked?.length ? folder : undefined;
}

export async function commitNotes(
  workspace: Workspace,
  plan: Plan,
  work: PlanBranch,
): Promise<void> {
  const folder = await trackedFolder(workspace, plan, work);
  if (!folder) return;
  await commitOnly(workspace, work, {
    present: await listGitFiles(
      ["-co", "--exclude-standard", "--", folder],
      optionsOf(workspace, work),
    ),
    removed: [],
    message: `Record the plan and reviews of ${plan.id}\n`,
  });
}

/** For the runner, whose next plan will leave this one's branch. */
export async function commitClosedNotes(workspace: Workspace, plan: Plan): Promise<void> {
  if (!findWorkTree(workspace.vault)) return;
  for (const work of (await findPlanBranches(workspace, plan, approvedFiles(plan.history))).work) {
    if (work.branch === work.current) await commitNotes(workspace, plan, work);
  }
}

/** Whether a commit should have the plan's last approval, and has not. */
export async function lacksNotes(
  workspace: Workspace,
  plan: Plan,
  work: PlanBranch,
  commit: string,
): Promise<boolean> {
  const folder = await trackedFolder(workspace, plan, work);
  if (!folder) return false;
  const blob = `${commit}:${folder}/${LEDGER_FILE}`;
  const { stdout } = await tryGit(["cat-file", "blob", blob], optionsOf(workspace, work));
  return plan.history.approvals.slice(-1).some(({ sum }) => !stdout.includes(sum));
}
