// SubagentStop: saves a critic's review, and its receipt. Writes the review folder and working state.
import { hook } from "../lib/claude/hook.ts";
import { criticStop } from "../lib/gates/critic_stop.ts";

await hook("SubagentStop", criticStop);
