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

/** Makes the paths of this machine in a text relative, as vaults are shared and pull requests are public. */
export function withoutLocalPaths(
  { worktrees, vault, root, env }: Workspace,
  text: string,
): string {
  // Each set of worktrees is in a folder FEATURE/TASK/SET.
  const sets = `${RegExp.escape(worktrees)}(?:/[^/\\s"'\`]+){3}`;
  const folders = [sets, ...[vault, root].flatMap((path) => path ? RegExp.escape(path) : [])];
  // A short folder such as `/app` is also part of other paths.
  const whole = (source: string): RegExp =>
    new RegExp(`(?<![\\w.-])(?:${source})(?![\\w-]|\\.\\w)`, "g");
  const relative = text.replace(whole(folders.join("|")), ".");
  return env.home && env.home !== "/"
    ? relative.replace(whole(RegExp.escape(env.home)), "~")
    : relative;
}
