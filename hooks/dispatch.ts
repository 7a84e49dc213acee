// PreToolUse on Agent and SendMessage: lets an executor or a reviewer start only in its turn, and
// writes its prompt. Writes the vault and session state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { gateDispatch } from "../lib/gates/dispatch.ts";

await hook("PreToolUse", gateDispatch);
