// Lets a turn end on purpose with steps left. Writes session state.
import { command } from "../lib/cli/command.ts";
import { planAndReason } from "../lib/plans/store/select.ts";
import { statusResult } from "../lib/views/status.ts";
import { waitOnPlan } from "../lib/workflow/lifecycle/interruptions.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `plan:wait [PLAN] "REASON"

Lets this turn end with steps left, as when the user asked for one step only. The plan
stays active, and the user is shown the reason and what is left.`,
  args: [0, 2],
  flags: { reason: "text" },
}, async ({ args, flags, env }) => {
  const workspace = findWorkspace(env);
  const { id, reason } = await planAndReason(workspace, args, flags.reason);
  return statusResult(await waitOnPlan(workspace, id, reason), "You may end the turn.");
});
