// Rebuilds the indexes. Writes the vault.
import { command } from "../lib/cli/command.ts";
import { reindex } from "../lib/knowledge/memory/browse.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `memory:index

Rebuilds each project's Index.md, the wiki's index.md and the vault's INDEX.md, as after hand edits.`,
  args: [0, 0],
  flags: {},
}, async ({ env }) => {
  const changed = await reindex(findWorkspace(env));
  return {
    text: changed.map((path) => `Updated ${path}`).join("\n") || "No index needed a change.",
    json: { changed },
  };
});
