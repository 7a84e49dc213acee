// Lists open tasks. Only reads, and runs git.
import { command } from "../lib/cli/command.ts";
import { listsHere, openTasks, tasksText } from "../lib/knowledge/tasks/lists.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `task:list [--project P]

Lists the open tasks of this project and of the workspace. From its top, of each repo too.`,
  args: [0, 0],
  flags: { project: "text" },
}, async ({ flags, env }) => {
  const workspace = findWorkspace(env);
  const lists = await listsHere(workspace, flags.project);
  const tasks = lists.flatMap((list) => openTasks(workspace, list));
  return { text: tasksText(lists, tasks), json: { lists: lists.map(({ path }) => path), tasks } };
});
