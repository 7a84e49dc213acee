// PostToolUse on Read: gives a pointer's path, warns of a stale note, and counts the notes read.
// Writes working state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { read } from "../lib/gates/read.ts";

await hook("PostToolUse", read);
