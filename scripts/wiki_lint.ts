// Checks the wiki. Writes only working state, and runs git.
import { command } from "../lib/cli/command.ts";
import { lintText, lintWiki } from "../lib/knowledge/wiki/lint.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `wiki:lint

Reports broken links, changed sources, a stale index, orphans and stubs. Exits 1 on a finding.`,
  args: [0, 0],
  flags: {},
}, async ({ env }) => {
  const lint = await lintWiki(findWorkspace(env));
  return { text: lintText(lint), json: lint, code: lint.findings.length ? 1 : 0 };
});
