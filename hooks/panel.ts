// PreToolUse on ExitPlanMode: a plan reaches the user only once the panel has passed it.
// Writes working state, and deletes old review folders.
import { hook } from "../lib/claude/hook.ts";
import { panel } from "../lib/gates/panel.ts";
import { GATE } from "../lib/panel/advice.ts";

await hook("PreToolUse", panel, GATE);
