// PostToolUse on ExitPlanMode: saves the accepted plan as a decision record.
// Writes the vault and working state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { planAccepted } from "../lib/gates/plan_accepted.ts";

await hook("PostToolUse", planAccepted);
