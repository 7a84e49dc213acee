// Appends a revision to a master plan. Writes the vault and session state.
import { required } from "../lib/cli/arguments.ts";
import { command } from "../lib/cli/command.ts";
import { selectPlan } from "../lib/plans/store/select.ts";
import { statusResult } from "../lib/views/status.ts";
import { revisePlan } from "../lib/workflow/authoring/drafting.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help:
    `plan:revise [PLAN] --reason TEXT [--step "NAME:REPOS:DONE WHEN"]... [--check "STEP=COMMAND"]...
            [--after "STEP=OTHER,OTHER"]... [--request TEXT]

Appends "## Revision N", which needs a new plan review. Approved steps stay approved.
The --step flags are the whole new table, in order: give a step that stays by its name
or number. Without any, the table is kept.
A step keeps its check unless --check gives another. "STEP=none" opts out.
It waits for the steps that it did, unless --after names others. "STEP=" is none.
--request is what the user asked for since. The default is their new prompts in this session.`,
  args: [0, 1],
  flags: { reason: "text", request: "text", after: "list", step: "list", check: "list" },
}, async ({ args, flags, env }) => {
  const reason = required(flags.reason, "reason");
  const workspace = findWorkspace(env);
  const draft = { ...flags, reason, steps: flags.step, checks: flags.check };
  const state = await revisePlan(workspace, await selectPlan(workspace, args[0]), draft);
  return statusResult(state, `Revised ${state.plan.master.path}`);
});
