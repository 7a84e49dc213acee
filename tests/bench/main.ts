// `deno task bench [SUITE...]`. Without arguments, runs every suite.
import { gates } from "./gates.ts";

const SUITES = { gates };

for (const name of Deno.args.length ? Deno.args : Object.keys(SUITES)) {
  if (!(name in SUITES)) throw new Error(`The suites are: ${Object.keys(SUITES).join(", ")}`);
  await SUITES[name]();
}
