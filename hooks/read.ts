// PostToolUse on Read: adds what the reader of a note should know. Writes session state.
import { hook } from "../lib/claude/hook.ts";
import { afterRead } from "../lib/memory/reading.ts";

await hook("PostToolUse", afterRead);
