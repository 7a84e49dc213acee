// SubagentStop: files the agent's final message in its note, and a receipt in the ledger.
// Writes the vault and session state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { agentStop } from "../lib/gates/agent_stop.ts";

await hook("SubagentStop", agentStop);
