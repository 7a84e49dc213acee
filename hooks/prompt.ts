// UserPromptSubmit: tracks turns, and agents that were interrupted.
// Writes the vault and session state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { promptSubmitted } from "../lib/gates/turns.ts";
import { inKnownSession } from "../lib/plans/scene.ts";

await hook("UserPromptSubmit", (payload, open) => inKnownSession(open(), payload, promptSubmitted));
