// Writes this checkout as an archive. Writes where its argument points, and runs tar.
import { command } from "../lib/cli/command.ts";
import { writePackage } from "../lib/install/package.ts";

await command({
  help: `package [FILE]

Writes a .tar.gz, vaultgate.tar.gz by default, that unpacks to a folder named vaultgate.
Every task runs there as it does in a clone.`,
  args: [0, 1],
  flags: {},
}, async ({ args: [file = "vaultgate.tar.gz"], env }) => {
  const path = await writePackage(file, env);
  return { text: `Wrote ${path}`, json: { path } };
});
