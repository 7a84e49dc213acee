// Runs a step's or a plan's checks. Writes the working state, and runs any program with the
// caller's whole environment.
import { command } from "../lib/cli/command.ts";
import { CHECK_FLAGS, requestedChecks } from "../lib/workflow/checks/request.ts";
import { describeChecks, runChecks } from "../lib/workflow/checks/run_checks.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `check [PLAN] [--step N]

Runs the checks of the step that is under way, or else of the plan's repos, and records
each result against the code that it ran on. Exits 0 only if all passed, and otherwise 2.
A check that outlasts this command carries on. Run the command again to wait for it.`,
  args: [0, 1],
  flags: CHECK_FLAGS,
}, async ({ args, flags, env }) => {
  const workspace = findWorkspace(env);
  const request = await requestedChecks(workspace, args[0], flags.step);
  const report = await runChecks(workspace, request, flags.ticket);
  return { text: describeChecks(workspace, report), json: report, code: report.passed ? 0 : 2 };
});
