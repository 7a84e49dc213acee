// Starts a plan and attaches the calling session. Writes the vault and session state.
import { command } from "../lib/cli/command.ts";
import { handoverOf } from "../lib/panel/handover.ts";
import { statusResult } from "../lib/views/status.ts";
import { createPlan } from "../lib/workflow/authoring/drafting.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help:
    `plan:new FEATURE/TASK [--title TEXT] [--goal TEXT] [--from FILE] [--step "NAME:REPOS:DONE WHEN"]...
         [--check "STEP=COMMAND"]... [--after "STEP=OTHER,OTHER"]... [--request TEXT] [--section HEADING]

Writes a master plan. Each --step adds a row, and a step note if it has a DONE WHEN.
REPOS is a list like api,worker. It may be empty when there is one repo.
--check gives the step with that name or number its Check:. "STEP=none" opts out.
--after says which steps it waits for, in place of the one before it. "STEP=" is none.
--request is what the user asked for. The default is their last prompts in this session.
--from copies in a plan in free form. Its title, steps and checks serve where none are given.
--section names the heading in that file under which the steps are.`,
  args: [0, 2],
  flags: {
    title: "text",
    goal: "text",
    from: "text",
    section: "text",
    request: "text",
    after: "list",
    step: "list",
    check: "list",
  },
}, async ({ args, flags, env }) => {
  const draft = { ...flags, names: args, steps: flags.step, checks: flags.check, handoverOf };
  const state = await createPlan(findWorkspace(env), draft);
  return statusResult(
    state,
    [`Wrote ${state.plan.master.path}`, state.found].filter(Boolean).join("\n"),
  );
});
