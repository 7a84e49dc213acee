// Records why work on a plan cannot go on. Writes the vault and session state, and runs git.
import { command } from "../lib/cli/command.ts";
import { isPlanName, selectPlan } from "../lib/plans/select.ts";
import { statusResult } from "../lib/plans/status.ts";
import { blockPlan } from "../lib/workflow/lifecycle.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `plan:block [PLAN] "REASON"

Files a blocker in the current note, so that the turn may end. The next dispatch, or
plan:resume, lifts it.`,
  args: [0, 2],
  flags: { reason: "text" },
}, async ({ args, flags, env }) => {
  const workspace = findWorkspace(env);
  const onlyPlan = args.length === 1 && isPlanName(workspace, args[0]);
  const reason = flags.reason ?? (onlyPlan ? "" : args.pop() ?? "");
  return statusResult(await blockPlan(workspace, await selectPlan(workspace, args[0]), reason));
});
