// Caches the `@std` packages, or copies the adapters. Writes `.std/` and `.cache/` in the checkout.
// It imports no package, so it reads its own flags.
import { setup } from "../lib/install/setup.ts";
import { explain } from "../lib/vault/failure.ts";
import { parentOf } from "../lib/vault/paths.ts";

const unknown = Deno.args.find((word) => word !== "--json" && word !== "--help");
if (unknown || Deno.args.includes("--help")) {
  const usage =
    "Usage: deno task setup\n\nCaches @std from JSR, or copies the offline adapters to .std/.";
  if (unknown) console.error(`Unknown flag "${unknown}". ${usage}`);
  else console.log(usage);
  Deno.exit(unknown ? 2 : 0);
}
try {
  const did = await setup(
    parentOf(import.meta.dirname!),
    Deno.env.get("VAULTGATE_OFFLINE_STD") === "1",
  );
  if (did) console.error(did);
  if (Deno.args.includes("--json")) console.log(JSON.stringify({ changed: did !== undefined }));
  Deno.exit(0);
} catch (error) {
  console.error(explain(error));
  Deno.exit(1);
}
