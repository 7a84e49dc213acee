// SessionStart: tells the orchestrator which plans are open and what comes next.
// Writes the vault and session state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { sessionStarted } from "../lib/gates/opening.ts";

await hook("SessionStart", (payload, open) => sessionStarted(open(), payload));
