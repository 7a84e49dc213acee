// Carries plans out with no orchestrator. Writes the vault, the working state and worktrees, and runs
// claude, git, gh, the checks and the config's commands with the caller's whole environment.
import { command } from "../lib/cli/command.ts";
import { interruption } from "../lib/cli/terminal.ts";
import { BOUND_FLAGS, readBounds, resultOfRun } from "../lib/runner/command.ts";
import { runPlans } from "../lib/runner/run_plans.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `plan:run [PLAN... | --all | --request TEXT | --issue N | --from FILE] [--base REF | --here]
         [--jobs N] [--budget USD] [--hours H] [--no-wait] [--plan-only | --ship | --draft] [--watch]
         [--dry-run]

Works on each plan in git worktrees of its own, and leaves your checkout alone. Starts each executor
and reviewer as a "claude -p", commits each approved step to the plan's branch, gets the final review,
and closes the plan. Starting it allows the steps' own checks, which it prints.
Exits 0 only if every plan closed, and otherwise 2.

--request     Have a planner write a new plan for this, and run it
--issue N     The same for a GitHub issue, which the pull request then closes
--from FILE   The same for a plan in free form
--plan-only   Stop once the plan is approved
--all         Run all of your open plans
--base REF    Start from this branch or commit, and not from the remote's
--here        Work in your checkout, for a project that cannot be set up twice
--jobs N      Agents at once, over all plans; 3 by default
--budget USD  Stop once this much is spent
--hours H     Stop after this long
--no-wait     Stop at a rate limit, which is otherwise waited out
--ship        End with plan:ship
--draft       End with plan:ship --draft
--watch       Ship, and then repeat plan:fix until the pull requests are green
--dry-run     Only check that a run could start`,
  args: [0, Infinity],
  flags: {
    "request": "text",
    "issue": "text",
    "from": "text",
    "plan-only": "switch",
    "all": "switch",
    "base": "text",
    "here": "switch",
    ...BOUND_FLAGS,
    "ship": "switch",
    "draft": "switch",
    "watch": "switch",
    "dry-run": "switch",
  },
  personOnly: true,
}, async ({ args, flags, env }) => {
  const report = await runPlans(findWorkspace(env), args, {
    request: flags.request,
    issue: flags.issue,
    from: flags.from,
    planOnly: flags["plan-only"],
    all: flags.all,
    base: flags.base,
    here: flags.here,
    ...readBounds(flags),
    ship: flags.ship || flags.draft || flags.watch,
    watch: flags.watch,
    draft: flags.draft,
    dryRun: flags["dry-run"],
  }, await interruption());
  return resultOfRun(report);
});
