// Starts the review of one small change and attaches the calling session. Writes the vault and
// session state, and runs git.
import { command } from "../lib/cli/command.ts";
import { wantedChecks } from "../lib/evidence/checks/wanted.ts";
import { statusResult } from "../lib/views/status.ts";
import { quickPlan } from "../lib/workflow/authoring/quick.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `plan:quick TITLE [--repo R]

Writes the one-step plan quick/<title> for a small change that is made and not yet committed.
It needs no plan review and no executor, and one reviewer's approval closes it.
--repo is needed when several repos have changes.`,
  args: [1, 1],
  flags: { repo: "text" },
}, async ({ args: [title], flags, env }) => {
  const workspace = findWorkspace(env);
  const state = await quickPlan(workspace, title, flags.repo);
  const [step] = state.plan.steps;
  const checks = wantedChecks(workspace, state.plan, step).length
    ? "\nRun `vaultgate check` first, and then go on as below."
    : "";
  return statusResult(state, `Wrote ${step.path}${checks}`);
});
