// The gate on edit tools and shell commands. It runs on every such call, so it imports the rules
// for a kind of file only when a call needs them.
import { Refusal } from "../base/errors.ts";
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import type { ToolCall } from "../claude/tools.ts";
import { roleOf } from "../workflow/roles.ts";
import { executorRunOf, readSession, withSession } from "../workflow/session.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { classify, type Edit, type Target } from "./guard/targets.ts";
import { leaveMark } from "./shared/shell_marks.ts";

/** Only a command with one of these words can break a rule. */
const GUARDED_WORDS = /vaultgate|override|ledger|\.claude|close-out|\b(rm|mv|clean|stash)\b/i;

async function refusalFor(edit: Edit, target: Target): Promise<string | undefined> {
  switch (target.kind) {
    case "free":
      return;
    case "install":
      return "no agent changes vaultgate's config or hooks. Ask the user to make the change.";
    case "ledger":
      return "only hooks write a ledger. Run `vaultgate plan:status` to see what is next.";
    case "settings":
      return (await import("./guard/client_files.ts")).settingsRefusal(edit);
    case "agent":
      return (await import("./guard/client_files.ts")).agentFileRefusal(edit);
    case "note":
      return (await import("./guard/notes.ts")).gateNote(edit, target.plan, target.key);
    case "code":
      return (await import("./guard/code.ts")).codeRefusal(edit, target.repo);
  }
}

async function guardEdit(
  workspace: Workspace,
  payload: Payload,
  call: ToolCall<"edit">,
): Promise<Reply> {
  const session = readSession(workspace, payload.session);
  const gated = session.plans.length + session.runs.length > 0 || workspace.config.strict;
  const target = classify(workspace, call.path, gated);
  const refusal = await refusalFor({ workspace, session, payload, call }, target);
  if (refusal) throw new Refusal(`Cannot edit "${call.path}": ${refusal}`);
  const run = executorRunOf(session, payload.agent?.id);
  if (target.kind !== "code" || !run) return {};
  const { recordEdit } = await import("../workflow/watch_edits.ts");
  // Most edits change nothing in the run, so they need not wait for the session's lock.
  const before = JSON.stringify(run);
  recordEdit(run, target);
  if (JSON.stringify(run) === before) return {};
  const warning = await withSession(workspace, payload.session, ({ session }) => {
    const locked = executorRunOf(session, payload.agent?.id);
    return locked && recordEdit(locked, target);
  });
  return { context: warning && `vaultgate: ${warning}` };
}

export async function guard(payload: Payload<"PreToolUse">, open: () => Workspace): Promise<Reply> {
  const { tool } = payload;
  if (tool.kind === "edit") return guardEdit(open(), payload, tool);
  // A scheduled prompt reaches the client as if the person had typed it.
  if (tool.kind === "schedule" && /^\s*\/(vaultgate-override|close-out)\b/.test(tool.prompt)) {
    throw new Refusal("Only the person types that command. Ask the user to.");
  }
  if (tool.kind !== "shell") return {};
  if (roleOf(payload.agent) === "executor") leaveMark(open(), payload, tool);
  if (!GUARDED_WORDS.test(tool.command.replace(/['"\\]/g, ""))) return {};
  return (await import("./guard/shell.ts")).gateShell(tool.command, payload, open);
}
