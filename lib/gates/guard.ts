// The gate on edit tools and shell commands. It runs on every such call, so it imports the rules
// for a kind of file only when a call needs them.
import { Refusal } from "../base/errors.ts";
import { statOf } from "../base/read.ts";
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import type { ToolCall } from "../claude/tools.ts";
import { sessionFile } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { classify } from "./guard/targets.ts";

/** Only a command with one of these words can break a rule. */
const GUARDED_WORDS = /vaultgate|override|ledger|\.claude|close-out|\b(rm|mv|clean|stash)\b/i;

async function gateEdit(
  workspace: Workspace,
  payload: Payload,
  call: ToolCall<"edit">,
): Promise<Reply> {
  const target = classify(workspace, call.path);
  // A session that has never touched a plan may edit any code.
  const gated = workspace.config.strict || statOf(sessionFile(workspace, payload.session));
  if (target.kind === "free" || (target.kind === "other" && !gated)) return {};
  return (await import("./guard/edit.ts")).guardEdit(workspace, payload, call, target);
}

export async function guard(payload: Payload<"PreToolUse">, open: () => Workspace): Promise<Reply> {
  const { tool } = payload;
  if (tool.kind === "edit") return gateEdit(open(), payload, tool);
  // A scheduled prompt reaches the client as if the person had typed it.
  if (tool.kind === "schedule" && /^\s*\/(vaultgate-override|close-out)\b/.test(tool.prompt)) {
    throw new Refusal("Only the person types that command. Ask the user to.");
  }
  if (tool.kind !== "shell") return {};
  if (payload.agent) (await import("./shared/shell_marks.ts")).leaveMark(open, payload, tool);
  if (!GUARDED_WORDS.test(tool.command.replace(/['"\\]/g, ""))) return {};
  return (await import("./guard/shell.ts")).gateShell(tool.command, payload, open);
}
