// Which file of which repo a path is, through worktrees.
import { below, CODEMAP, isWithin, parentOf } from "../../base/paths.ts";
import { workTreeAt, workTreesAround } from "../../git/work_tree.ts";
import { planAt } from "../../plans/notes/files.ts";
import type { CodeEdit } from "../../workflow/runs/watch_edits.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { innermostRepo } from "./targets.ts";

/** The same file in the configured checkout, when `path` is in another worktree of a repo. */
function inConfiguredWorkTree(
  { repos }: Workspace,
  path: string,
): { original: string; worktree?: string } {
  for (const { root, gitDir, commonDir } of workTreesAround(parentOf(path))) {
    if (repos.some((repo) => repo.path === root)) break;
    const original = repos.find((repo) => workTreeAt(repo.path)?.commonDir === commonDir)?.path ??
      (gitDir === commonDir ? undefined : parentOf(commonDir));
    if (original && repos.some((repo) => isWithin(original, repo.path))) {
      return { original: `${original}/${below(root, path)}`, worktree: root };
    }
  }
  return { original: path };
}

/** Refuses a write to a worktree's copy of the plans, which no gate or command would ever read. */
export function copyRefusal(workspace: Workspace, path: string): string | undefined {
  const { original, worktree } = inConfiguredWorkTree(workspace, path);
  if (!worktree || !planAt(below(workspace.vault, original))) return;
  return `it is a worktree's copy of "${original}", and only that one counts. From a worktree, ` +
    "write plans and steps with `vaultgate plan:new` and `vaultgate plan:revise`, which take " +
    '--step "NAME:REPO:DONE WHEN".';
}

/** The repo and file that a real path is, or `undefined` when it is not code. */
export function codeFileAt(workspace: Workspace, path: string): CodeEdit | undefined {
  const { original, worktree } = inConfiguredWorkTree(workspace, path);
  const repo = innermostRepo(workspace, original);
  if (!repo || isWithin(`${repo.path}/${CODEMAP}`, original)) return;
  return { repo, file: below(repo.path, original)!, worktree };
}
