// Plays a gated feature in scratch repos. Writes a temporary folder, and runs git, sh, Deno and
// claude. Only `--live` keeps the loopback grant.
import { command } from "../lib/cli/command.ts";
import { demo } from "../lib/install/demo/demo.ts";

await command({
  help: `demo [--live]

Installs vaultgate in three scratch repos and drives a feature through the hooks,
with scripted agents that try to cut corners. It ends with the text of a pull request.

  --live  Play it through your own claude, with a scripted model and no API key. plan:run does the end`,
  args: [0, 0],
  flags: { live: "switch" },
}, async ({ flags, env }) => {
  if (!flags.live) Deno.permissions.revokeSync({ name: "net" });
  const { text, ...json } = await demo(env, flags.live);
  return { text, json };
});
