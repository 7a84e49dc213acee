// Shows plans. Only reads.
import { command } from "../lib/cli/command.ts";
import { listPlans } from "../lib/plans/notes/files.ts";
import { selectPlan, shownStates } from "../lib/plans/store/select.ts";
import { findWorktreeFolder } from "../lib/plans/store/worktree_paths.ts";
import { needsText, overview, statusJson, statusText } from "../lib/views/status.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `plan:status [PLAN]

Shows each step, its repos, its rounds and the next action. Without PLAN, shows every plan.
In a terminal, it leads with what needs you.`,
  args: [0, 1],
  flags: {},
}, async ({ args: [plan], env }) => {
  const workspace = findWorkspace(env);
  const ids = plan === undefined ? listPlans(workspace) : [await selectPlan(workspace, plan)];
  const states = await shownStates(workspace, ids);
  const forPerson = !env.inClient && Deno.stdout.isTerminal();
  const shown = plan === undefined
    ? overview(workspace, states, forPerson)
    : statusText(states[0], { worktree: findWorktreeFolder(workspace, states[0].plan), forPerson });
  const text = (forPerson ? needsText(states) : "") + shown;
  const plans = states.map((state) => ({
    ...statusJson(state),
    worktree: findWorktreeFolder(workspace, state.plan),
  }));
  return { text, json: { plans } };
});
