// Closes a plan that owes nothing. Writes the vault and session state, and runs git.
import { required } from "../lib/cli/arguments.ts";
import { command } from "../lib/cli/command.ts";
import { selectPlan } from "../lib/plans/store/select.ts";
import { statusJson } from "../lib/views/status.ts";
import { reposTouched } from "../lib/plans/state/summary.ts";
import { closePlan, followUpSection } from "../lib/workflow/lifecycle/closing.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `plan:close [PLAN] --summary TEXT

Appends the summary, the repos touched and all that was left undone or unreviewed to the master plan.
Exits 2 while anything is owed.`,
  args: [0, 1],
  flags: { summary: "text" },
}, async ({ args, flags, env }) => {
  const summary = required(flags.summary, "summary");
  const workspace = findWorkspace(env);
  const { state, facts } = await closePlan(
    workspace,
    await selectPlan(workspace, args[0]),
    summary,
  );
  const repos = reposTouched(state);
  const text = [
    `Closed ${state.plan.id}. Repos touched: ${repos.join(", ") || "none"}.`,
    ...facts,
    ...followUpSection(state),
  ];
  return { text: text.join("\n"), json: { ...statusJson(state), repos } };
});
