// What becomes of a closed plan's worktrees.
import { hasWorktree } from "../plans/state/plan.ts";
import { loadState } from "../plans/store/load.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { removeWorktrees } from "../worktrees/remove.ts";
import { findPlanBranches, listFilesOnDisk } from "./branches.ts";
import { commitPlan, withoutLaterEdits } from "./commits.ts";
import { commitNotes, lacksNotes } from "./notes.ts";

/** Commits the approved work and the notes that a closed plan's branches lack, and removes its worktrees. */
export async function leaveWorktrees(workspace: Workspace, id: string): Promise<void> {
  const state = await loadState(workspace, id);
  const { plan, phase } = state;
  if (phase !== "done" || !plan.history.worktrees) return;
  const files = listFilesOnDisk(workspace, plan).filter(({ repo }) => hasWorktree(plan, repo));
  for (const work of (await findPlanBranches(workspace, plan, files)).work) {
    await commitPlan(state, withoutLaterEdits(work));
    if (await lacksNotes(work, "HEAD")) await commitNotes(work);
  }
  await removeWorktrees(workspace, plan);
}
