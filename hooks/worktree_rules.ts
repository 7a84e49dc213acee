// SessionStart: gives the main thread the orchestrator's rules. Only reads.
import { hook } from "../lib/claude/hook.ts";
import { giveRules } from "../lib/gates/worktree_rules.ts";

await hook("SessionStart", giveRules);
