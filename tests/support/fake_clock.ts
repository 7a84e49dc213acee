// Runs the workspace's plan with a clock that jumps over each wait. The argument has the options.
import { processEnvironment } from "../../lib/base/environment.ts";
import { runPlans } from "../../lib/runner/run_plans.ts";
import { findWorkspace } from "../../lib/workspace/workspace.ts";

let waited = 0;
const env = { ...processEnvironment(), now: () => new Date(Date.now() + waited) };
const options = { jobs: 3, wait: true, ...JSON.parse(Deno.args[0]) };
const jump = (milliseconds: number): Promise<void> => {
  waited += milliseconds;
  return Promise.resolve();
};
const report = await runPlans(findWorkspace(env), [], options, new AbortController().signal, jump);
console.log(JSON.stringify({ ...report, waited }));
