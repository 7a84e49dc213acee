// Starts a decision about a repo's code. Writes the vault, and runs git.
import { command } from "../lib/cli/command.ts";
import { newRepoNote } from "../lib/knowledge/anchors/skeletons.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `decision:new [REPO] TITLE

Writes an anchored skeleton in the vault's repos/REPO/decisions. REPO defaults to the caller's.`,
  args: [1, 2],
  flags: {},
}, async ({ args, env }) => {
  const path = await newRepoNote(findWorkspace(env), "decision", args.at(-2), args.at(-1)!);
  return { text: `Wrote ${path}`, json: { path } };
});
