// PreToolUse on edit tools and shell commands: only the running executor edits code, notes only
// grow, and no agent writes reviews, ledgers or the install. Writes session state.
import { hook } from "../lib/claude/hook.ts";
import { guard } from "../lib/gates/guard.ts";

await hook("PreToolUse", guard);
