// Prints where memory is kept. Only reads.
import { command } from "../lib/cli/command.ts";
import { memoryRoot, WIKI } from "../lib/knowledge/records/layout.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `memory:vault

Prints the kind of storage and its path.`,
  args: [0, 0],
  flags: {},
}, ({ env }) => {
  const workspace = findWorkspace(env);
  const { storage } = workspace.config.memory;
  const path = memoryRoot(workspace);
  const facts = { storage, path, ...storage === "wiki" && { pages: `${path}/${WIKI}` } };
  return { text: Object.entries(facts).map((fact) => fact.join(": ")).join("\n"), json: facts };
});
