// Lists memory notes by category. Only reads, and runs git.
import { command } from "../lib/cli/command.ts";
import { listText, recordsIn } from "../lib/memory/browse.ts";
import { findWorkspace } from "../lib/vault/workspace.ts";

await command({
  help: `memory:list [--project P] [--all]

Lists this project's notes by category. With --all, or if it has none, every project's.`,
  args: [0, 0],
  flags: { project: "text", all: "switch" },
}, async ({ flags, env }) => {
  const notes = await recordsIn(findWorkspace(env), flags);
  return { text: listText(notes, flags), json: { notes } };
});
