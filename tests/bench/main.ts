// `deno task bench [SUITE [ARGUMENT]]`. Without a suite, runs each one that needs no argument.
import { anchors } from "./anchors.ts";
import { commits } from "./commits.ts";
import { gates } from "./gates.ts";
import { memory } from "./memory.ts";
import { parsers } from "./parsers.ts";
import { recall } from "./recall.ts";
import { release } from "./release.ts";
import { routes } from "./routes.ts";
import { size } from "./size.ts";
import { snapshots } from "./snapshots.ts";
import { statusline } from "./statusline.ts";
import { steps } from "./steps.ts";

const TIMED = {
  gates,
  snapshots,
  commits,
  anchors,
  parsers,
  memory,
  size,
  statusline,
  routes,
  steps,
  release,
};
const SUITES = { ...TIMED, recall };
const [name, argument] = Deno.args;

if (name && !(name in SUITES)) throw new Error(`The suites are: ${Object.keys(SUITES).join(", ")}`);
for (const suite of name ? [SUITES[name]] : Object.values(TIMED)) await suite(argument);
