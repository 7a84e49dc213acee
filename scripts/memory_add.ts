// Saves a memory note. Writes the memory folder and session state, and runs git.
import { NOTE_LIMIT, readInput } from "../lib/base/read.ts";
import { command } from "../lib/cli/command.ts";
import { addMemory } from "../lib/knowledge/memory/add.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help:
    `memory:add "TITLE" "BODY" [TYPE] [AGENT] [--project P] [--description T] [--tag T]... [--supersedes NOTE]

Saves a note in this repo's project. A BODY of - is read from standard input.
TYPE is decision, mistake, pattern, context (the default), feedback or session.
--supersedes marks an older note as corrected by this one.`,
  args: [2, 4],
  flags: { project: "text", description: "text", tag: "list", supersedes: "text" },
}, async ({ args: [title, text, type, agent], flags, env }) => {
  const body = text === "-" ? readInput(NOTE_LIMIT) : text;
  const added = await addMemory(findWorkspace(env), {
    ...flags,
    title,
    body,
    type,
    agent,
    tags: flags.tag,
  });
  return {
    text: added.path ? `Saved ${added.path}` : "Memory storage is disabled, so nothing was saved.",
    json: added,
  };
});
