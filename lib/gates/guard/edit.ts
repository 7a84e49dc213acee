// Decides on an edit that may break a rule.
import { Refusal } from "../../base/errors.ts";
import type { Payload } from "../../claude/payload.ts";
import type { Reply } from "../../claude/reply.ts";
import type { ToolCall } from "../../claude/tools.ts";
import { executorRunOf, withSession } from "../../workflow/session.ts";
import type { CodeEdit } from "../../workflow/runs/watch_edits.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { codeRefusal } from "./code.ts";
import { codeFileAt, copyRefusal } from "./code_file.ts";
import { type EditContext, sessionOf } from "./context.ts";
import type { Target } from "./targets.ts";

type GuardedTarget = Exclude<Target, { kind: "note" | "free" }>;

async function refusalFor(
  edit: EditContext,
  target: GuardedTarget,
  code?: CodeEdit,
): Promise<string | undefined> {
  switch (target.kind) {
    case "install":
      return "no agent changes vaultgate's config or hooks. Ask the user to make the change.";
    case "ledger":
      return "only hooks write a ledger. Run `vaultgate plan:status` to see what is next.";
    case "settings":
      return (await import("./client_files.ts")).settingsRefusal(edit);
    case "agent":
      return (await import("./client_files.ts")).agentFileRefusal(edit);
    case "other":
      return code ? await codeRefusal(edit, code.repo) : copyRefusal(edit.workspace, target.path);
  }
}

export async function guardEdit(
  workspace: Workspace,
  payload: Payload,
  call: ToolCall<"edit">,
  target: GuardedTarget,
): Promise<Reply> {
  const session = await sessionOf(workspace, payload);
  const code = target.kind === "other" ? codeFileAt(workspace, target.path) : undefined;
  const refusal = await refusalFor({ workspace, session, payload, call }, target, code);
  if (refusal) throw new Refusal(`Cannot edit "${call.path}": ${refusal}`);
  const run = executorRunOf(session, payload.agent?.id);
  if (!code || !run) return {};
  const { recordEdit } = await import("../../workflow/runs/watch_edits.ts");
  // Most edits change nothing in the run, so they need not wait for the session's lock.
  const before = JSON.stringify(run);
  recordEdit(run, code);
  if (JSON.stringify(run) === before) return {};
  const warning = await withSession(workspace, payload.session, ({ session }) => {
    const locked = executorRunOf(session, payload.agent?.id);
    return locked && recordEdit(locked, code);
  });
  return { context: warning && `vaultgate: ${warning}` };
}
