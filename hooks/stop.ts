// Stop: sends a stalling orchestrator back, and shows the user what is left.
// Writes the vault and session state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { stop } from "../lib/gates/stop.ts";

await hook("Stop", stop);
