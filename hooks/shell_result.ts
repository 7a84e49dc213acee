// PostToolUse and PostToolUseFailure on shell commands: records whether an executor ran its check,
// and whether its command failed. Writes the vault and working state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { shellResult } from "../lib/gates/shell_result.ts";

await hook("PostToolUse", shellResult);
