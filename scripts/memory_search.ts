// Searches every note in the vault. Writes working state, and runs git.
import { wholeNumber } from "../lib/cli/arguments.ts";
import { command } from "../lib/cli/command.ts";
import { progressLine } from "../lib/cli/terminal.ts";
import { memoryRoot } from "../lib/knowledge/records/layout.ts";
import { resultsText, search } from "../lib/knowledge/search/search.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `memory:search QUERY [--limit N] [--project P] [--type T] [--tag T] [--all] [--titles]

Finds the notes that best answer a question, three by default, each with the passage
that matched. --titles lists twenty, by title and path alone, to choose from.
--all also finds superseded notes and the conflict copies of sync tools.`,
  args: [1, Infinity],
  flags: {
    limit: "text",
    project: "text",
    type: "text",
    tag: "text",
    all: "switch",
    titles: "switch",
  },
}, async ({ args, flags, env }) => {
  const limit = wholeNumber(flags.limit ?? (flags.titles ? "20" : "3"), "limit");
  const workspace = findWorkspace(env);
  const root = memoryRoot(workspace);
  using progress = progressLine("Indexing notes");
  const results = await search(workspace, root, {
    ...flags,
    query: args.join(" "),
    limit,
    progress: progress.show,
  });
  return { text: resultsText(results, root, flags), json: { results } };
});
