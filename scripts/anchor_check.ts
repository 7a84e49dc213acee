// Says which notes are stale. Writes only snapshots in the working state, and runs git.
import { command } from "../lib/cli/command.ts";
import { checkNotes } from "../lib/knowledge/anchors/check.ts";
import { anchoredNotes, namedNote } from "../lib/knowledge/anchors/notes.ts";
import { anchorsText } from "../lib/knowledge/anchors/report.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `anchor:check [NOTE...]

Says which sections cite files that changed after the note's anchor. Without a NOTE, checks
every anchored note, code map, decision and contract. Exits 1 unless all are fresh.`,
  args: [0, Infinity],
  flags: {},
}, async ({ args, env }) => {
  const workspace = findWorkspace(env);
  const files = args.length
    ? await Promise.all(args.map((name) => namedNote(workspace, name)))
    : anchoredNotes(workspace);
  const notes = await checkNotes(workspace, files);
  return {
    text: anchorsText(notes),
    json: { notes },
    code: notes.every(({ state }) => state === "fresh") ? 0 : 1,
  };
});
