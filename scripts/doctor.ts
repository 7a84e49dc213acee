// Checks an install and fires its hooks. Writes a temporary folder, and runs git, sh and claude.
// Only `--live` keeps the loopback grant.
import { command } from "../lib/cli/command.ts";
import { describeFindings, doctor } from "../lib/install/doctor/doctor.ts";
import { locateInstall } from "../lib/install/setup/locate.ts";
import { VERSION } from "../lib/workspace/source.ts";

await command({
  help: `doctor [WORKSPACE] [--live]

Checks that the hooks will load, and that they can read each repo and write the
vault. Then fires them at an unapproved scratch plan, to prove that they refuse.
Each problem comes with its cure. Exits 1 if one is an error.

  --live  Also prove it through your own claude, with a scripted model and no API key`,
  args: [0, 1],
  flags: { live: "switch" },
}, async ({ args, flags, env }) => {
  if (!flags.live) Deno.permissions.revokeSync({ name: "net" });
  const findings = await doctor(locateInstall(args[0], env), env, flags.live);
  const ok = findings.every(({ level }) => level !== "error");
  return {
    text: describeFindings(findings),
    json: { ok, version: VERSION, findings },
    code: ok ? 0 : 1,
  };
});
