// Searches the wiki's pages. Writes working state, and runs git.
import { wholeNumber } from "../lib/cli/arguments.ts";
import { command } from "../lib/cli/command.ts";
import { progressLine } from "../lib/cli/terminal.ts";
import { WIKI } from "../lib/knowledge/records/layout.ts";
import { resultsText, search } from "../lib/knowledge/search/search.ts";
import { requireKind } from "../lib/knowledge/wiki/page.ts";
import { findWorkspace, requireVault } from "../lib/workspace/workspace.ts";

await command({
  help: `wiki:query QUERY [--limit N] [--type TYPE] [--tag T] [--project P] [--all]

Finds the wiki pages that best answer a question, three by default, as memory:search does.
TYPE is source, concept, entity, synthesis or session. --all also finds superseded pages.`,
  args: [1, Infinity],
  flags: { limit: "text", type: "text", tag: "text", project: "text", all: "switch" },
}, async ({ args, flags: { type, limit = "3", ...filters }, env }) => {
  const under = type ? `${WIKI}/${requireKind(type)}/` : `${WIKI}/`;
  const query = { ...filters, query: args.join(" "), limit: wholeNumber(limit, "limit"), under };
  const workspace = findWorkspace(env);
  const vault = requireVault(workspace);
  using progress = progressLine("Indexing notes");
  const results = await search(workspace, vault, { ...query, progress: progress.show });
  return { text: resultsText(results, vault, filters), json: { results } };
});
