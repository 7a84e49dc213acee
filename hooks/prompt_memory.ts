// UserPromptSubmit: offers the one note that a person's prompt is clearly about.
// Writes working state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { promptMemory } from "../lib/gates/prompt_memory.ts";

await hook("UserPromptSubmit", promptMemory);
