// The paths in a grant, which are known only when a command runs.
import type { Environment } from "../base/environment.ts";
import { unlessFailed } from "../base/errors.ts";
import { realTarget } from "../base/paths.ts";
import { memoryFolder } from "../knowledge/records/layout.ts";
import { foreignProjects } from "../knowledge/tasks/location.ts";
import { findWorkspace, requireGrantable } from "../workspace/workspace.ts";

/** Nothing can be written below this. */
const NOWHERE = "/dev/null/nowhere";

export function tempFolder(env: Environment): string {
  return requireGrantable(realTarget(env.get("TMPDIR") ?? "/tmp"));
}

/**
 * The value of an `--allow-write` or `--allow-run` flag. When a path cannot be found, nothing is
 * granted for it: the command then meets the same error, and reports it in its own way.
 */
export function grantPaths(names: string[], env: Environment): string {
  const pathOf = (name: string): string => {
    if (name === "deno") return requireGrantable(Deno.execPath());
    if (name === "memory") return memoryFolder(findWorkspace(env));
    if (name === "tasks") return requireGrantable(foreignProjects(env) ?? NOWHERE);
    if (name === "temp") return tempFolder(env);
    return findWorkspace(env)[name as "vault" | "state" | "worktrees"];
  };
  return names.map((name) => unlessFailed(() => pathOf(name)) ?? NOWHERE).join(",") || NOWHERE;
}
