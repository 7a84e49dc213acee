// PostCompact: keeps the summary in the session note.
// Writes the vault and session state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { postCompact } from "../lib/gates/post_compact.ts";

await hook("PostCompact", postCompact);
