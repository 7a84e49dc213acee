// Lists memory notes by category. Only reads, and runs git.
import { command } from "../lib/cli/command.ts";
import { listText } from "../lib/knowledge/memory/browse.ts";
import { storageOf } from "../lib/knowledge/memory/storage_kinds.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `memory:list [--project P] [--all]

Lists this project's notes by category. With --all, or if it has none, every project's.`,
  args: [0, 0],
  flags: { project: "text", all: "switch" },
}, async ({ flags, env }) => {
  const workspace = findWorkspace(env);
  const notes = await (await storageOf(workspace)).list(workspace, flags);
  return { text: listText(notes, flags), json: { notes } };
});
