// SubagentStop: files the agent's final message in its note, and a receipt in the ledger.
// Writes the vault and session state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { fileReport } from "../lib/gates/filing.ts";
import { inKnownSession } from "../lib/plans/scene.ts";

await hook("SubagentStop", (payload, open) => inKnownSession(open(), payload, fileReport));
