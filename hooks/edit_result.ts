// PostToolUse on edit tools: remembers the code that a session wrote, offers the notes that cite it,
// and takes a new plan's base.
// Writes the vault and working state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { editResult } from "../lib/gates/edit_result.ts";

await hook("PostToolUse", editResult);
