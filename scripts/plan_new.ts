// Starts a plan and attaches the calling session. Writes the vault and session state.
import { command } from "../lib/cli/command.ts";
import { statusResult } from "../lib/plans/status.ts";
import { createPlan } from "../lib/workflow/drafting.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help:
    `plan:new FEATURE/TASK [--title TEXT] [--goal TEXT] [--from FILE] [--step "NAME:REPOS:DONE WHEN"]...
         [--check "STEP=COMMAND"]...

Writes a master plan. Each --step adds a row, and a step note if it has a DONE WHEN.
REPOS is a list like api,worker. It may be empty when there is one repo.
--check gives the step with that name or number its Check:. "STEP=none" opts out.
--from copies in a plan-mode plan. Its title and numbered steps serve where none are given.`,
  args: [0, 2],
  flags: { title: "text", goal: "text", from: "text", step: "list", check: "list" },
}, async ({ args, flags, env }) => {
  const draft = { ...flags, names: args, steps: flags.step, checks: flags.check };
  const state = await createPlan(findWorkspace(env), draft);
  return statusResult(state, `Wrote ${state.plan.master.path}`);
});
