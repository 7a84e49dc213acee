// Removes vaultgate from a workspace. Writes where its argument points.
import { command } from "../lib/cli/command.ts";
import { locateInstall } from "../lib/install/setup/locate.ts";
import { describeUninstall, uninstall } from "../lib/install/setup/uninstall.ts";

await command({
  help: `uninstall [WORKSPACE]

Undoes init. The vault stays, and so do your own settings and any template that you edited.
Open plans and worktrees are named, and kept.`,
  args: [0, 1],
  flags: {},
  personOnly: true,
}, async ({ args, env }) => {
  const result = await uninstall(locateInstall(args[0], env), env);
  return { text: describeUninstall(result), json: result, code: result.complete ? 0 : 1 };
});
