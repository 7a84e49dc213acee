// Rebuilds the indexes. Writes the vault and working state, and runs git.
import { command } from "../lib/cli/command.ts";
import { reindex } from "../lib/knowledge/memory/browse.ts";
import { catchUpWithGit } from "../lib/workflow/recording/catch_up.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `memory:index

Rebuilds each project's Index.md, the wiki's index.md and the vault's INDEX.md, as after hand edits.`,
  args: [0, 0],
  flags: {},
}, async ({ env }) => {
  const workspace = findWorkspace(env);
  const changed = await reindex(workspace);
  await catchUpWithGit(workspace);
  return {
    text: changed.map((path) => `Updated ${path}`).join("\n") || "No index needed a change.",
    json: { changed },
  };
});
