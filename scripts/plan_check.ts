// Tells a script whether a plan's gates are met. Only reads.
import { command } from "../lib/cli/command.ts";
import { selectPlan, shownStates } from "../lib/plans/select.ts";
import { checkText, statusJson, warningsOf } from "../lib/plans/status.ts";
import { findWorkspace } from "../lib/vault/workspace.ts";

await command({
  help: `plan:check [PLAN]

Exits 0 when the plan and every step are approved, and 2 otherwise, listing what is owed.`,
  args: [0, 1],
  flags: {},
}, async ({ args, env }) => {
  const workspace = findWorkspace(env);
  const [state] = await shownStates(workspace, [await selectPlan(workspace, args[0])]);
  warningsOf(state).forEach(env.warn);
  const json = { met: state.met, ...statusJson(state) };
  return { text: checkText(state), json, code: state.met ? 0 : 2 };
});
