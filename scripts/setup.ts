// Checks Deno's version, then caches the `@std` packages or copies the adapters. Writes `.std/` and
// `.cache/` in the checkout. It runs before any package can be imported, so it reads its own flags.
import { denoProblem } from "../lib/base/deno_version.ts";
import { explain } from "../lib/base/errors.ts";
import { setup } from "../lib/install/std_packages.ts";

const USAGE =
  "Usage: deno task setup\n\nCaches @std from JSR, or copies the offline adapters to .std/.";

function exit(code: number, message?: string): never {
  if (message) console.error(message);
  // A download that timed out would otherwise keep the process alive.
  Deno.exit(code);
}

const tooOld = denoProblem(Deno.version.deno);
if (tooOld) exit(1, tooOld);
const unknown = Deno.args.find((word) => word !== "--json" && word !== "--help");
if (unknown) exit(2, `Unknown flag "${unknown}". ${USAGE}`);
if (Deno.args.includes("--help")) {
  console.log(USAGE);
  exit(0);
}
const root = Deno.realPathSync(`${import.meta.dirname}/..`);
const did = await setup(root, Deno.env.get("VAULTGATE_OFFLINE_STD") === "1").catch((error) =>
  exit(1, explain(error))
);
if (Deno.args.includes("--json")) console.log(JSON.stringify({ changed: did !== undefined }));
exit(0, did);
