// Checks an install and fires its hooks. Writes a temporary folder, and runs sh and claude.
// Only `--live` keeps the loopback grant.
import { command } from "../lib/cli/command.ts";
import { describeFindings, doctor } from "../lib/install/doctor.ts";
import { locateInstall } from "../lib/install/locate.ts";

await command({
  help: `doctor [WORKSPACE] [--live]

Checks that the hooks will load, and fires them at an unapproved scratch plan to
prove that they refuse. Exits 1 if the install is broken.

  --live  Also prove it through your own claude, with a scripted model and no API key`,
  args: [0, 1],
  flags: { live: "switch" },
}, async ({ args, flags, env }) => {
  if (!flags.live) Deno.permissions.revokeSync({ name: "net" });
  const findings = await doctor(locateInstall(args[0], env), env, flags.live);
  const ok = findings.every(({ level }) => level !== "error");
  return { text: describeFindings(findings), json: { ok, findings }, code: ok ? 0 : 1 };
});
