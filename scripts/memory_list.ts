// Lists memory notes by category. Only reads, and runs git.
import { command } from "../lib/cli/command.ts";
import { listRecords, listText } from "../lib/knowledge/memory/browse.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `memory:list [--project P] [--all]

Lists this project's notes by category. With --all, or if it has none, every project's.`,
  args: [0, 0],
  flags: { project: "text", all: "switch" },
}, async ({ flags, env }) => {
  const notes = await listRecords(findWorkspace(env), flags);
  return { text: listText(notes, flags), json: { notes } };
});
