// The variables that keep the commands in a plan's worktrees from installing into what is the person's:
// their Python environment, and the git hooks and config that worktrees share with their checkout.
import { ancestors, below } from "../../base/paths.ts";
import { statOf } from "../../base/read.ts";
import type { Workspace } from "../../workspace/workspace.ts";

type Variables = Record<string, string>;

/** The nearest `.venv` at or above a folder, within the plan's worktrees. */
export function findOwnVirtualEnv({ worktrees }: Workspace, folder: string): string | undefined {
  return ancestors(folder).filter((each) => below(worktrees, each)).map((each) => `${each}/.venv`)
    .find((path) => statOf(`${path}/bin`));
}

/** The variables for a command that runs in `folder`. In a worktree, its own `.venv` is the active one. */
export function withOwnVirtualEnv(
  workspace: Workspace,
  folder: string,
  variables: Variables,
): Variables {
  if (!below(workspace.worktrees, folder)) return variables;
  const { VIRTUAL_ENV: active, ...rest } = variables;
  const apart = { ...rest, UV_PROJECT_ENVIRONMENT: ".venv" };
  const own = findOwnVirtualEnv(workspace, folder);
  if (!own) return apart;
  const others = rest.PATH.split(":").filter((each) => each !== `${active}/bin`);
  return { ...apart, VIRTUAL_ENV: own, PATH: [`${own}/bin`, ...others].join(":") };
}

/** Also stops the packages that install commit hooks. This is not for a commit, whose hooks it would switch off. */
export function withInstallsConfined(
  workspace: Workspace,
  folder: string,
  variables: Variables,
  isSetUp = false,
): Variables {
  if (!below(workspace.worktrees, folder)) return variables;
  return {
    ...withOwnVirtualEnv(workspace, folder, variables),
    HUSKY: "0",
    SKIP_INSTALL_SIMPLE_GIT_HOOKS: "1",
    // Lefthook heeds only this, which changes too much for a check or an agent.
    ...isSetUp && { CI: "true" },
  };
}
