// Writes or extends a wiki page. Writes the vault and working state, and runs git.
import { NOTE_LIMIT, readInput } from "../lib/base/read.ts";
import { command } from "../lib/cli/command.ts";
import { addPage } from "../lib/knowledge/wiki/add.ts";
import { catchUpWithGit } from "../lib/workflow/recording/catch_up.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help:
    `wiki:add "TITLE" "BODY" [--type TYPE] [--tag T]... [--alias A]... [--source S]... [--agent A] [--project P]

Writes a page, or appends an update to the one with that title or alias. A BODY of - is read from
standard input. TYPE is concept (the default), entity, synthesis, source or session.`,
  args: [2, 2],
  flags: {
    type: "text",
    tag: "list",
    alias: "list",
    source: "list",
    agent: "text",
    project: "text",
  },
}, async ({ args: [title, text], flags, env }) => {
  const body = text === "-" ? readInput(NOTE_LIMIT) : text;
  const workspace = findWorkspace(env);
  const page = await addPage(workspace, { ...flags, title, body });
  await catchUpWithGit(workspace);
  return { text: `${page.action === "created" ? "Created" : "Updated"} ${page.path}`, json: page };
});
