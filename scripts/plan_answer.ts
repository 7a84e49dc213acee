// Records the person's answer to an agent's question. Writes the vault, memory and session state, and runs git.
import { command } from "../lib/cli/command.ts";
import { commandFor } from "../lib/plans/state/advice.ts";
import { planAndReason } from "../lib/plans/store/select.ts";
import { statusJson } from "../lib/views/status.ts";
import { answerQuestion } from "../lib/workflow/lifecycle/answers.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `plan:answer [PLAN] "TEXT" [--step STEP]

For the person alone. Answers the planner, or an executor that asked a question or is blocked.
Every later agent on the plan is given the answer, and it is saved as a decision.
--step says whose question it answers, if there are several.`,
  args: [1, 2],
  flags: { step: "text" },
  personOnly: true,
}, async ({ args, flags, env }) => {
  const workspace = findWorkspace(env);
  const { id, reason } = await planAndReason(workspace, args);
  const state = await answerQuestion(workspace, id, reason, flags.step);
  const run = commandFor({ id }, "plan:run");
  return {
    text: `Answered. Carry on with \`${run}\`, and add --ship for a pull request.`,
    json: statusJson(state),
  };
});
