// PostToolUse and PostToolUseFailure on agent tools: frees a step whose agent left no report, and
// tells the orchestrator what is next. Writes the vault and session state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { agentResult } from "../lib/gates/agent_result.ts";

await hook("PostToolUse", agentResult);
