// Runs `plan:run` with no time for any agent, so that it only makes, commits in and removes worktrees.
import { PATH, type RunOptions, type RunResult, type Scratch } from "./workspace.ts";

export function runWithoutAgents(
  w: Scratch,
  args: string[] = [],
  options: RunOptions = {},
): Promise<RunResult> {
  const bin = `${w.base}/bin`;
  Deno.chmodSync(w.write(`${bin}/claude`, "#!/bin/sh\necho 2.1.358\n"), 0o755);
  const flags = ["--json", "--hours", "0.000000001"];
  return w.cli(["plan:run", ...flags, ...args], { ...options, env: { PATH: `${bin}:${PATH}` } });
}

/** A path in the worktrees of the plan `shop/limits`. */
export function inWorktree(w: Scratch, path = ""): string {
  return `${w.open().worktrees}/shop/limits/main/${path}`;
}
