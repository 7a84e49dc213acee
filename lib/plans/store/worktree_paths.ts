// The real paths of the worktrees that a ledger records. A shared vault holds no absolute path.
import { resolve } from "@std/path/posix/resolve";
import { Failure, unlessFailed } from "../../base/errors.ts";
import { below } from "../../base/paths.ts";
import { isFolder } from "../../base/read.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Plan } from "../state/plan.ts";

/** The real path of a folder that a ledger gives from the workspace's folder of worktrees. */
export function worktreePath({ worktrees }: Workspace, recorded: string): string {
  const path = resolve(worktrees, recorded);
  if (below(worktrees, path)) return path;
  throw new Failure(`Cannot use the worktree "${recorded}": it is outside "${worktrees}".`);
}

/** The folder that is the workspace's top for the plan's agents and checks. */
export function topOf(workspace: Workspace, { history }: Plan): string {
  return history.worktrees ? worktreePath(workspace, history.worktrees.top) : workspace.root!;
}

/** The folder in which the plan's agents work, if it has worktrees of its own on this machine. */
export function findWorktreeFolder(workspace: Workspace, plan: Plan): string | undefined {
  const top = plan.history.worktrees && unlessFailed(() => topOf(workspace, plan));
  return top && isFolder(top) ? top : undefined;
}
