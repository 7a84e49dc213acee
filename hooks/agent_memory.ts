// SubagentStart: tells a subagent where memory is, and an executor which notes bear on its step.
// Writes working state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { agentMemory } from "../lib/gates/agent_memory.ts";

await hook("SubagentStart", agentMemory);
