// Records why work on a plan cannot go on. Writes the vault and session state, and runs git.
import { command } from "../lib/cli/command.ts";
import { planAndReason } from "../lib/plans/store/select.ts";
import { statusResult } from "../lib/views/status.ts";
import { blockPlan } from "../lib/workflow/lifecycle/interruptions.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `plan:block [PLAN] "REASON"

Files a blocker in the current note, so that the turn may end. The next dispatch, or
plan:resume, lifts it.`,
  args: [0, 2],
  flags: { reason: "text" },
}, async ({ args, flags, env }) => {
  const workspace = findWorkspace(env);
  const { id, reason } = await planAndReason(workspace, args, flags.reason);
  return statusResult(await blockPlan(workspace, id, reason));
});
