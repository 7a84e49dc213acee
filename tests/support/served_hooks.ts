// Starting Deno and loading the modules is most of a hook's cost, so a test's session keeps one
// process for each permission set. The rest of each installed command runs as it is.
import { join } from "@std/path";
import type { Hooks } from "../../lib/claude/settings.ts";
import { shellQuote } from "../../lib/claude/shell.ts";
import { RUNTIME } from "../../lib/install/wiring.ts";
import { SOURCE } from "../../lib/workspace/source.ts";

const RELAY = join(SOURCE, "tests/support/hook_relay.sh");

/** Gives the hooks with the relay put before Deno. Their servers last until `base` is removed. */
export function serveHooks(hooks: Hooks, base: string): Hooks {
  const servers = Deno.makeTempDirSync({ dir: base, prefix: "hook-servers-" });
  Deno.writeTextFileSync(join(servers, "created"), "");
  const deno = `"$d/${RUNTIME}"`;
  const relayed = `sh ${shellQuote(RELAY)} ${shellQuote(servers)} ${deno}`;
  const served = structuredClone(hooks);
  for (const handler of Object.values(served).flat().flatMap((group) => group.hooks)) {
    handler.command = String(handler.command).replace(deno, () => relayed);
  }
  return served;
}
