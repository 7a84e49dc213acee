// Attaches the calling session to a plan. Writes the vault and session state.
import { command } from "../lib/cli/command.ts";
import { selectPlan } from "../lib/plans/store/select.ts";
import { statusResult } from "../lib/views/status.ts";
import { resumePlan } from "../lib/workflow/lifecycle/interruptions.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `plan:resume [PLAN]

Attaches this Claude Code session to the plan, lifts its blocker and shows what is next.
An agent that another session left running on it is ended.`,
  args: [0, 1],
  flags: {},
}, async ({ args, env }) => {
  const workspace = findWorkspace(env);
  const state = await resumePlan(workspace, await selectPlan(workspace, args[0]));
  return statusResult(state, `The master plan is ${state.plan.master.path}`);
});
