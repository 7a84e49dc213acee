// StopFailure: says what is left when an API error ends the turn. Writes the vault and working state.
import { hook } from "../lib/claude/hook.ts";
import { stopFailure } from "../lib/gates/stop_failure.ts";

await hook("StopFailure", stopFailure);
