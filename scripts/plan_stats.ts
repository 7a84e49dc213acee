// Sums up the ledgers. Only reads.
import { command } from "../lib/cli/command.ts";
import { listPlans } from "../lib/plans/notes/files.ts";
import { selectPlan, shownStates } from "../lib/plans/store/select.ts";
import { statsOf, statsText } from "../lib/views/stats.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `plan:stats [PLAN]

Shows rounds, cap hits, first-pass approval by model, packet sizes, and tokens, time and
money, so that you can choose caps and a budget from your own history. Without PLAN, covers
every plan. With one, the cost is shown step by step.`,
  args: [0, 1],
  flags: {},
}, async ({ args: [plan], env }) => {
  const workspace = findWorkspace(env);
  const ids = plan === undefined ? listPlans(workspace) : [await selectPlan(workspace, plan)];
  const stats = statsOf((await shownStates(workspace, ids)).map((state) => state.plan));
  return { text: statsText(stats), json: stats };
});
