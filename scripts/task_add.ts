// Adds a task. Writes the vault or the other vault's task lists, and working state, and runs git.
import { command } from "../lib/cli/command.ts";
import { addTask } from "../lib/knowledge/tasks/lists.ts";
import { catchUpWithGit } from "../lib/workflow/recording/catch_up.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `task:add TEXT [--project P]

Adds a task under "## Next" in this project's list, which is started if there is none.`,
  args: [1, Infinity],
  flags: { project: "text" },
}, async ({ args, flags, env }) => {
  const workspace = findWorkspace(env);
  await catchUpWithGit(workspace);
  const task = await addTask(workspace, args.join(" "), flags.project);
  await catchUpWithGit(workspace);
  return { text: `${task.added ? "Added to" : "Already open in"} ${task.path}`, json: task };
});
