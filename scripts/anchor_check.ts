// Says which notes are stale. Writes only snapshots in the working state, and runs git.
import { checkNotes } from "../lib/anchors/check.ts";
import { anchoredNotes, namedNote } from "../lib/anchors/notes.ts";
import { checkText } from "../lib/anchors/report.ts";
import { command } from "../lib/cli/command.ts";
import { findWorkspace } from "../lib/vault/workspace.ts";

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
    text: checkText(notes),
    json: { notes },
    code: notes.every(({ state }) => state === "fresh") ? 0 : 1,
  };
});
