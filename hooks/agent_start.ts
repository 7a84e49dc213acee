// SubagentStart: ties a new agent to its dispatch. Writes the vault and session state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { agentStarted } from "../lib/gates/agents.ts";
import { inKnownSession } from "../lib/plans/scene.ts";

await hook("SubagentStart", (payload, open) => inKnownSession(open(), payload, agentStarted));
