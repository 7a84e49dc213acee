// Installs vaultgate in a workspace. Writes where its arguments point, and runs Deno.
import { command } from "../lib/cli/command.ts";
import { describeInstall, init } from "../lib/install/init.ts";
import { locateInstall } from "../lib/install/locate.ts";

await command({
  help: `init WORKSPACE [--vault DIR] [--user] [--strict] [--checks] [--dry-run]

Installs the hooks, agents and commands in a folder of repos, or in one repo.
Run it again to upgrade. Inside an installed workspace, WORKSPACE may be left out.

  --vault DIR  Keep the notes there, and not in WORKSPACE/vault
  --user       Put the hooks in your user settings, so that they also load in subfolders
  --strict     Let only executors edit code, even with no plan open
  --checks     Adopt the default checks that the repos' own files suggest
  --dry-run    List the changes and make none`,
  args: [0, 1],
  flags: { vault: "text", user: "switch", strict: "switch", checks: "switch", "dry-run": "switch" },
  personOnly: true,
}, async ({ args, flags, env }) => {
  const dryRun = flags["dry-run"];
  const installed = await init({
    ...flags,
    dryRun,
    workspace: args[0] ?? locateInstall(undefined, env),
  }, env);
  return { text: describeInstall(installed, dryRun), json: installed };
});
