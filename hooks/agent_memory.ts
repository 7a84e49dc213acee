// SubagentStart: tells a subagent where memory is, and an executor which notes bear on its step.
// Writes working state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { briefSubagent } from "../lib/context/subagent.ts";

await hook("SubagentStart", (payload, open) => briefSubagent(open(), payload));
