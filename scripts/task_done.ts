// Finishes a task. Writes the vault or the other vault's task lists, and working state, and runs git.
import { wholeNumber } from "../lib/cli/arguments.ts";
import { command } from "../lib/cli/command.ts";
import { finishTask } from "../lib/knowledge/tasks/done.ts";
import { catchUpWithGit } from "../lib/workflow/recording/catch_up.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `task:done SUBSTRING [--line N] [--project P]

Moves the one open task that has SUBSTRING, in any letter case, to tasks-done.md, with all that is
nested in it. If several have it, or none, it lists the candidates. --line chooses among them.`,
  args: [1, Infinity],
  flags: { line: "text", project: "text" },
}, async ({ args, flags, env }) => {
  const line = flags.line ? wholeNumber(flags.line, "line") : undefined;
  const workspace = findWorkspace(env);
  await catchUpWithGit(workspace);
  const task = await finishTask(workspace, { ...flags, text: args.join(" "), line });
  const nested = task.nested.map((text) => `  with: ${text}`);
  return {
    text: [`Done: ${task.text}`, ...nested, `Moved to ${task.done}`].join("\n"),
    json: task,
  };
});
