// Installs vaultgate in a workspace. Writes where its arguments point, and runs Deno and git.
import { command } from "../lib/cli/command.ts";
import { init } from "../lib/install/setup/init.ts";
import {
  describeInstall,
  INIT_FLAGS,
  initOptions,
  withAnswers,
} from "../lib/install/setup/init_dialog.ts";
import { locateInstall } from "../lib/install/setup/locate.ts";

await command({
  help: `init WORKSPACE [--vault DIR] [--user] [--strict] [--checks] [--statusline] [--link [DIR]]
     [--github [--action OWNER/REPO@COMMIT]] [--dry-run]

Installs the hooks, agents and commands in a folder of repos, or in one repo.
Run it again to upgrade. Inside an installed workspace, WORKSPACE may be left out.
On a terminal it offers the checks, the status line and the link.

  --vault DIR   Keep the notes there, and not in WORKSPACE/vault or, for one repo, ~/vaultgate-vaults
  --user        Put the hooks in your user settings, so that they also load in subfolders
  --strict      Let only executors edit code, even with no plan open
  --checks      Adopt the default checks, and the commands for plan:run's agents, that the repos suggest
  --statusline  Show the plan in Claude Code's status line, unless you have one
  --link [DIR]  Link "vaultgate" into DIR, or else ~/.local/bin or ~/bin
  --github      Write workflows that verify pull requests, and take labelled issues to pull requests
  --action PIN  Where vaultgate's actions are, unless it runs from a clone of its repo on GitHub
  --dry-run     List the changes and make none`,
  args: [0, 2],
  flags: INIT_FLAGS,
  personOnly: true,
}, async (call) => {
  const { env } = call;
  const given = initOptions(Deno.args, call, () => locateInstall(undefined, env));
  const asks = Deno.stdin.isTerminal() && Deno.stdout.isTerminal() && !given.dryRun &&
    !Deno.args.includes("--json");
  const options = asks ? await withAnswers(given, env, confirm) : given;
  const installed = await init(options, env);
  return {
    text: describeInstall(installed, options, env, asks ? "asked" : "unasked"),
    json: installed,
  };
});
