// SessionStart: gives a session in a worktree the orchestrator's rules. Only reads.
import { hook } from "../lib/claude/hook.ts";
import { worktreeRules } from "../lib/gates/worktree_rules.ts";

await hook("SessionStart", (_, open) => worktreeRules(open));
