// Shows plans. Only reads.
import { command } from "../lib/cli/command.ts";
import { listPlans } from "../lib/plans/notes/files.ts";
import { selectPlan, shownStates } from "../lib/plans/store/select.ts";
import { findWorktreeFolder } from "../lib/plans/store/worktree_paths.ts";
import { overview, statusJson, statusText } from "../lib/views/status.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `plan:status [PLAN]

Shows each step, its repos, its rounds and the next action. Without PLAN, shows every plan.`,
  args: [0, 1],
  flags: {},
}, async ({ args: [plan], env }) => {
  const workspace = findWorkspace(env);
  const ids = plan === undefined ? listPlans(workspace) : [await selectPlan(workspace, plan)];
  const states = await shownStates(workspace, ids);
  const text = plan === undefined
    ? overview(workspace, states)
    : statusText(states[0], findWorktreeFolder(workspace, states[0].plan));
  const plans = states.map((state) => ({
    ...statusJson(state),
    worktree: findWorktreeFolder(workspace, state.plan),
  }));
  return { text, json: { plans } };
});
