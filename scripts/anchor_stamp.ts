// Re-anchors notes. Writes the vault or a repo's code maps, and runs git.
import { command } from "../lib/cli/command.ts";
import type { NoteState } from "../lib/knowledge/anchors/check.ts";
import { namedNote } from "../lib/knowledge/anchors/notes.ts";
import { anchorsText } from "../lib/knowledge/anchors/report.ts";
import { stampNote } from "../lib/knowledge/anchors/stamp.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `anchor:stamp NOTE... [--repo REPO] [--renumber]

Anchors each note at its repos' current commits. Run it only once the note is re-verified.
--repo names the repo of a note that has no anchor yet.
It warns of cited lines that moved and cited paths that are gone. --renumber rewrites the ranges
that only moved: use it when you have corrected none of them yourself.`,
  args: [1, Infinity],
  flags: { repo: "text", renumber: "switch" },
}, async ({ args, flags, env }) => {
  const workspace = findWorkspace(env);
  const notes: NoteState[] = [];
  for (const name of args) {
    notes.push(await stampNote(workspace, await namedNote(workspace, name), flags));
  }
  return {
    text: `Stamped ${notes.map(({ path }) => path).join(", ")}\n${anchorsText(notes)}`,
    json: { notes },
  };
});
