// Pairs open tasks with this branch's commits. Only reads, and runs git.
import { command } from "../lib/cli/command.ts";
import { matchTasks, matchText } from "../lib/knowledge/tasks/match.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `task:match [--base BRANCH] [--repo R] [--project P]

Prints this branch's merge base, and the open tasks that its commits since then may have finished.
From the top of a workspace, it covers each repo. It changes nothing.`,
  args: [0, 0],
  flags: { base: "text", repo: "text", project: "text" },
}, async ({ flags, env }) => {
  const matches = await matchTasks(findWorkspace(env), flags);
  return { text: matchText(matches), json: matches };
});
