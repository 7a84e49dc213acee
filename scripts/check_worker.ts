// Runs the checks that `vaultgate check` hands it, with that command's grant and environment.
import { processEnvironment } from "../lib/base/environment.ts";
import { explain } from "../lib/base/errors.ts";
import { runCheckJob } from "../lib/evidence/checks/worker.ts";
import { openWorkspace } from "../lib/workspace/workspace.ts";

const [root, folder] = Deno.args;
const env = processEnvironment();
// The launcher set these, so they are no part of the caller's environment.
for (const name of ["INIT_CWD", "VAULTGATE_WORKSPACE"]) Deno.env.delete(name);
try {
  await runCheckJob(openWorkspace(root, env), folder, () => console.log("started"));
} catch (error) {
  console.error(explain(error));
  Deno.exit(1);
}
