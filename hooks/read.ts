// PostToolUse on Read: offers the notes that cite a file. For a note, it gives a pointer's path,
// warns of staleness, and counts the notes read.
// For a packet's diff, it records what the reviewer has read.
// Writes working state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { read } from "../lib/gates/read.ts";

await hook("PostToolUse", read);
