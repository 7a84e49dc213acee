// Saves a memory note. Writes the memory folder and session state, and runs git.
import { NOTE_LIMIT, readInput } from "../lib/base/read.ts";
import { command } from "../lib/cli/command.ts";
import { addedText, addMemory } from "../lib/knowledge/memory/add.ts";
import { catchUpWithGit } from "../lib/workflow/recording/catch_up.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help:
    `memory:add "TITLE" "BODY" [TYPE] [AGENT] [--project P] [--description T] [--tag T]... [--asked QUESTION]... [--supersedes NOTE]

Saves a note in this repo's project. A BODY of - is read from standard input.
TYPE is decision, mistake, pattern, context (the default), feedback or session.
--asked stores the words in which the note will be looked for, such as a symptom.
--supersedes marks an older note as corrected by this one.`,
  args: [2, 4],
  flags: { project: "text", description: "text", tag: "list", asked: "list", supersedes: "text" },
}, async ({ args: [title, text, type, agent], flags, env }) => {
  const body = text === "-" ? readInput(NOTE_LIMIT) : text;
  const workspace = findWorkspace(env);
  const added = await addMemory(workspace, { ...flags, title, body, type, agent });
  await catchUpWithGit(workspace);
  return { text: addedText(added), json: added };
});
