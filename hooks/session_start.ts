// SessionStart: tells the orchestrator which plans are open and what comes next.
// Writes the vault and session state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { sessionStart } from "../lib/gates/session_start.ts";

await hook("SessionStart", sessionStart);
