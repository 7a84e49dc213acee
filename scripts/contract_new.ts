// Starts a contract between two repos. Writes the vault, and runs git.
import { command } from "../lib/cli/command.ts";
import { newContract } from "../lib/knowledge/anchors/skeletons.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `contract:new REPO OTHER

Writes a skeleton, anchored in both, for what REPO relies on in OTHER.`,
  args: [2, 2],
  flags: {},
}, async ({ args, env }) => {
  const path = await newContract(findWorkspace(env), args);
  return { text: `Wrote ${path}`, json: { path } };
});
