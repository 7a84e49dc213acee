// Prints what the wiki has yet to take in, or marks that done. Writes the vault and working state, and runs git.
import { command } from "../lib/cli/command.ts";
import { gatherNews, newsText } from "../lib/knowledge/wiki/news.ts";
import { markSync } from "../lib/knowledge/wiki/sync.ts";
import { catchUpWithGit } from "../lib/workflow/recording/catch_up.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `wiki:update [--mark TOKEN]

Prints this project's commits, closed plans, decisions and stale notes since its last sync, and
a token. --mark records that report as synced. Whatever came after it is in the next one.`,
  args: [0, 0],
  flags: { mark: "text" },
}, async ({ flags, env }) => {
  const workspace = findWorkspace(env);
  if (flags.mark) {
    const marked = await markSync(workspace, flags.mark);
    await catchUpWithGit(workspace);
    return { text: `Marked the sync of ${marked.join(", ")}.`, json: { marked } };
  }
  const news = await gatherNews(workspace);
  return { text: newsText(news), json: news };
});
