// SubagentStart: ties a new agent to its dispatch. Writes the vault and session state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { agentStart } from "../lib/gates/agent_start.ts";

await hook("SubagentStart", agentStart);
