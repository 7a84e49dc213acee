// Starts a code map. Writes the repo's .crew/codemap and the vault, and runs git.
import { command } from "../lib/cli/command.ts";
import { newRepoNote } from "../lib/knowledge/anchors/skeletons.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `codemap:new [REPO] SUBSYSTEM

Writes an anchored skeleton in the repo's .crew/codemap. REPO defaults to the caller's.`,
  args: [1, 2],
  flags: {},
}, async ({ args, env }) => {
  const path = await newRepoNote(findWorkspace(env), "codemap", args.at(-2), args.at(-1)!);
  return { text: `Wrote ${path}`, json: { path } };
});
