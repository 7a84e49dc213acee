// The commands that write notes mask credentials, so an agent's own edit of a note may add none.
import { Refusal } from "../../base/errors.ts";
import { readText } from "../../base/read.ts";
import { findSecrets } from "../../base/secrets.ts";
import { addedText, editedText } from "../../claude/edit.ts";
import type { Reply } from "../../claude/reply.ts";
import type { ToolCall } from "../../claude/tools.ts";

export function guardMemory(tool: ToolCall<"edit">): Reply {
  const before = readText(tool.path) ?? "";
  const [kind] = findSecrets(addedText(before, editedText(tool, before) ?? "")).kinds;
  if (!kind) return {};
  throw new Refusal(
    `Cannot edit "${tool.path}": the edit holds a ${kind}, and vaults are often synced and shared. ` +
      "Say where the value is kept, and leave it out.",
  );
}
