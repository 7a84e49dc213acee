// SessionEnd: frees the steps of agents that end with the session.
// Writes the vault and session state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { sessionEnded } from "../lib/gates/turns.ts";

await hook("SessionEnd", (payload, open) => sessionEnded(open(), payload));
