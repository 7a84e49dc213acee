// Adds a source to the wiki. Writes the vault and working state, and runs git.
import { Refusal } from "../lib/base/errors.ts";
import { readInput } from "../lib/base/read.ts";
import { command } from "../lib/cli/command.ts";
import { ingest, ingestText } from "../lib/knowledge/wiki/ingest.ts";
import { pipedSource, readSource } from "../lib/knowledge/wiki/source.ts";
import { SOURCE_LIMIT } from "../lib/knowledge/wiki/source_folder.ts";
import { catchUpWithGit } from "../lib/workflow/recording/catch_up.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help:
    `wiki:ingest [FILE|FOLDER|-] [--title T] [--summary TEXT] [--concept NAME]... [--entity NAME]...
       [--tag T]... [--alias A]... [--url URL] [--agent A] [--project P] [--force]

Stores a source's text, writes its page, and makes or links a page for each concept and entity.
- is standard input, and --url says where that text came from. A folder's git-ignored, binary
and secret-looking files are left out. An unchanged source changes nothing, unless --force.`,
  args: [0, 1],
  flags: {
    title: "text",
    summary: "text",
    concept: "list",
    entity: "list",
    tag: "list",
    alias: "list",
    url: "text",
    agent: "text",
    project: "text",
    force: "switch",
  },
}, async ({ args: [name], flags, env }) => {
  if (name === undefined && Deno.stdin.isTerminal()) {
    throw new Refusal("Nothing to ingest. Name a file or a folder, or pipe text in.");
  }
  const workspace = findWorkspace(env);
  const source = name === undefined || name === "-"
    ? pipedSource(workspace, readInput(SOURCE_LIMIT), flags.url)
    : await readSource(workspace, name, flags.url);
  const result = await ingest(workspace, source, flags);
  await catchUpWithGit(workspace);
  return { text: ingestText(workspace.vault, result), json: result };
});
