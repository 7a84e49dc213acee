// SessionEnd: frees the steps of agents that end with the session.
// Writes the vault and session state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { sessionEnd } from "../lib/gates/session_end.ts";

await hook("SessionEnd", sessionEnd);
