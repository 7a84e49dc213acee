// Prints memory notes. Only reads, and runs git.
import { command } from "../lib/cli/command.ts";
import { showRecords, showText } from "../lib/knowledge/memory/browse.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `memory:show NAME [--project P] [--all]

Prints the notes of a category or an agent, or one note by its path, name or title.`,
  args: [1, 1],
  flags: { project: "text", all: "switch" },
}, async ({ args, flags, env }) => {
  const notes = await showRecords(findWorkspace(env), args[0], flags);
  return { text: showText(notes), json: { notes } };
});
