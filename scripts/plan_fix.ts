// Mends a plan's pull requests. Writes the vault, the working state and worktrees, and runs claude,
// git, gh, the checks and the config's commands with the caller's whole environment.
import { command } from "../lib/cli/command.ts";
import { interruption } from "../lib/cli/terminal.ts";
import { BOUND_FLAGS, readBounds, resultOfRun } from "../lib/runner/command.ts";
import { runPlans } from "../lib/runner/run_plans.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `plan:fix [PLAN] [--watch] [--here] [--budget USD] [--hours H] [--no-wait] [--dry-run]

Makes one pass over the plan's pull requests on GitHub. Failing checks, review threads and conflicts
become one step, which an executor does and a reviewer judges. It is pushed to the same pull request,
and each thread gets an answer. Commits that people added get a review.
Exits 0 unless something needs you, and then 2.

--watch       Repeat until the pull requests are green, with nothing unanswered
--here        Work in your checkout, where you have the plan's branch checked out
--budget USD  Stop once this much is spent
--hours H     Stop after this long
--no-wait     Stop at a rate limit, which is otherwise waited out
--dry-run     Only print the findings`,
  args: [0, 1],
  flags: { ...BOUND_FLAGS, "watch": "switch", "here": "switch", "dry-run": "switch" },
  personOnly: true,
}, async ({ args, flags, env }) => {
  const { watch, here, "dry-run": dryRun } = flags;
  const options = { ...readBounds(flags), fix: true, ship: true, watch, here, dryRun };
  return resultOfRun(await runPlans(findWorkspace(env), args, options, await interruption()));
});
