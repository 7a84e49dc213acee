// PostToolUse and PostToolUseFailure on agent tools: frees a step whose agent left no report, and
// tells the orchestrator what is next. Writes the vault and session state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { agentReturned } from "../lib/gates/agents.ts";
import { inKnownSession } from "../lib/plans/scene.ts";

await hook("PostToolUse", (payload, open) => inKnownSession(open(), payload, agentReturned));
