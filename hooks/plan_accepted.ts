// PostToolUse on ExitPlanMode: saves the accepted plan as a decision record.
// Writes the vault and working state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { planAccepted } from "../lib/panel/mirror.ts";

await hook("PostToolUse", (payload, open) => planAccepted(open(), payload));
