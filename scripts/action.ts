// Does the job of a GitHub action. Writes the job's temporary folder, and runs claude, git, gh and
// the repo's own commands.
import { startJob } from "../lib/actions/job.ts";
import { runOrder } from "../lib/actions/run.ts";
import { verifyJob } from "../lib/actions/verify.ts";
import { Refusal } from "../lib/base/errors.ts";
import { command } from "../lib/cli/command.ts";

await command({
  help: `action verify | run

For the actions in .github/actions, which call it. It reads the event from GitHub's variables, and
the token and any signing key from stdin, so that no program inherits them.`,
  args: [1, 1],
  flags: {},
  personOnly: true,
}, async ({ args: [name], env }) => {
  if (name !== "verify" && name !== "run") throw new Refusal('Give "verify" or "run".');
  const job = startJob(env, await new Response(Deno.stdin.readable).text());
  return name === "verify" ? await verifyJob(job) : await runOrder(job);
});
