import { memoryFolder } from "../memory/layout.ts";
import { foreignProjects } from "../tasks/location.ts";
import type { Environment } from "../vault/environment.ts";
import { isExpected } from "../vault/failure.ts";
import { realTarget } from "../vault/paths.ts";
import { findWorkspace, grantable } from "../vault/workspace.ts";

/** Nothing can be written below this. */
const NOWHERE = "/dev/null/nowhere";

export function tempFolder(env: Environment): string {
  return grantable(realTarget(env.get("TMPDIR") ?? "/tmp"));
}

/**
 * The value of an `--allow-write` or `--allow-run` flag. When a path cannot be found, nothing is
 * granted for it: the command then meets the same error, and reports it in its own way.
 */
export function grantPaths(names: string[], env: Environment): string {
  const pathOf = (name: string): string => {
    try {
      if (name === "deno") return grantable(Deno.execPath());
      if (name === "memory") return memoryFolder(findWorkspace(env));
      if (name === "tasks") return grantable(foreignProjects(env) ?? NOWHERE);
      return name === "temp" ? tempFolder(env) : findWorkspace(env)[name as "vault" | "state"];
    } catch (error) {
      if (!isExpected(error)) throw error;
      return NOWHERE;
    }
  };
  return names.map(pathOf).join(",") || NOWHERE;
}
