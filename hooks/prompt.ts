// UserPromptSubmit: tracks turns and interrupted agents, and keeps the person's last prompts.
// Writes the vault and session state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { prompt } from "../lib/gates/prompt.ts";

await hook("UserPromptSubmit", prompt);
