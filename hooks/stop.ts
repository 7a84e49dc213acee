// Stop: sends a stalling orchestrator back, and shows the user what is left.
// Writes the vault and session state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { gateStop } from "../lib/gates/stop.ts";
import { inKnownSession } from "../lib/plans/scene.ts";

await hook("Stop", (payload, open) => inKnownSession(open(), payload, gateStop));
