// Worktrees share git's config and hooks with the person's checkout. A package that installs commit
// hooks from a worktree would replace theirs, or point git at a folder that their checkout lacks.
import { below } from "../../base/paths.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/**
 * The variables that keep those packages from doing so in `folder`. They are not for a commit, whose
 * hooks they would switch off. Lefthook heeds only `CI`, which changes too much for a check or an agent.
 */
export function stopHookInstallers(
  { worktrees }: Workspace,
  folder: string,
  isSetUp = false,
): Record<string, string> {
  if (!below(worktrees, folder)) return {};
  return { HUSKY: "0", SKIP_INSTALL_SIMPLE_GIT_HOOKS: "1", ...isSetUp && { CI: "true" } };
}
