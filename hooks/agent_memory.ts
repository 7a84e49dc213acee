// SubagentStart: tells a subagent where memory is, and which notes bear on its step or packet.
// Writes working state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { agentMemory } from "../lib/gates/agent_memory.ts";

await hook("SubagentStart", agentMemory);
