// Links a repo's code maps into the vault. Deno allows a symlink only with unscoped write access.
import { command } from "../lib/cli/command.ts";
import { linkCodemap } from "../lib/knowledge/anchors/skeletons.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `codemap:link [REPO]

Makes the vault's repos/REPO/codemap a symlink to the repo's .crew/codemap, so that its maps
are indexed and searched. It never replaces a real folder.`,
  args: [0, 1],
  flags: {},
}, async ({ args, env }) => {
  const json = await linkCodemap(findWorkspace(env), args[0]);
  return { text: `${json.link} -> ${json.target}`, json };
});
