// Appends a revision to a master plan. Writes the vault and session state.
import { required } from "../lib/cli/arguments.ts";
import { command } from "../lib/cli/command.ts";
import { selectPlan } from "../lib/plans/select.ts";
import { statusResult } from "../lib/plans/status.ts";
import { revisePlan } from "../lib/workflow/drafting.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help:
    `plan:revise [PLAN] --reason TEXT [--step "NAME:REPOS:DONE WHEN"]... [--check "STEP=COMMAND"]...

Appends "## Revision N", which needs a new plan review. Approved steps stay approved.
The --step flags are the whole new table, in order: give a step that stays by its name
or number. Without any, the table is kept.
A step keeps its check unless --check gives another. "STEP=none" opts out.`,
  args: [0, 1],
  flags: { reason: "text", step: "list", check: "list" },
}, async ({ args, flags, env }) => {
  const reason = required(flags.reason, "reason");
  const workspace = findWorkspace(env);
  const state = await revisePlan(
    workspace,
    await selectPlan(workspace, args[0]),
    reason,
    flags.step,
    flags.check,
  );
  return statusResult(state, `Revised ${state.plan.master.path}`);
});
