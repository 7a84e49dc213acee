// PreToolUse on ExitPlanMode: a plan reaches the user only once the panel has passed it.
// Writes working state, and deletes old review folders.
import { hook } from "../lib/claude/hook.ts";
import { GATE } from "../lib/panel/advice.ts";
import { gateExit } from "../lib/panel/exit.ts";

await hook("PreToolUse", (payload, open) => gateExit(open(), payload), GATE);
