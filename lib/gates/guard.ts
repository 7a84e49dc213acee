// The gate on edit tools and shell commands. It runs on every such call, so it loads the plan
// code only when a call needs it.
import { EDIT_TOOLS, editedPath } from "../claude/edit.ts";
import { asText, type Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { readSession } from "../plans/session.ts";
import { Failure, Refusal } from "../vault/failure.ts";
import { load } from "../vault/lazy.ts";
import type { Workspace } from "../vault/workspace.ts";
import { isExecutor } from "./roles.ts";
import type { Scene } from "../plans/scene.ts";
import { classify, type Target } from "./targets.ts";

async function refusalFor(scene: Scene, target: Target, path: string): Promise<string | undefined> {
  switch (target.kind) {
    case "free":
      return;
    case "install":
      return "no agent changes vaultgate's config or hooks. Ask the user to make the change.";
    case "ledger":
      return "only hooks write a ledger. Run `vaultgate plan:status` to see what is next.";
    case "settings":
    case "agent": {
      const rules = await load<typeof import("./client_writes.ts")>("gates/client_writes");
      return (target.kind === "agent" ? rules.agentFileRefusal : rules.settingsRefusal)(
        scene,
        path,
      );
    }
    case "note":
      return (await load<typeof import("./note_writes.ts")>("gates/note_writes")).gateNote(
        scene,
        target.plan,
        target.key,
        path,
      );
    case "code": {
      const { codeRefusal } = await load<typeof import("./code_writes.ts")>("gates/code_writes");
      const refusal = await codeRefusal(scene, target.repo);
      if (!refusal || !path.endsWith(".md")) return refusal;
      const { isClientNote } = await load<typeof import("../claude/settings.ts")>(
        "claude/settings",
      );
      return isClientNote(scene.workspace.root!, scene.workspace.env, path) ? undefined : refusal;
    }
  }
}

async function guardEdit(workspace: Workspace, payload: Payload): Promise<Reply> {
  const path = editedPath(payload);
  if (!path) throw new Failure(`The ${payload.tool_name} call names no file.`);
  const session = readSession(workspace, payload.session_id);
  const gated = session.plans.length + session.runs.length > 0 || workspace.config.strict;
  const [scene, target] = [{ workspace, session, payload }, classify(workspace, path, gated)];
  const refusal = await refusalFor(scene, target, path);
  if (refusal) throw new Refusal(`Cannot edit "${path}": ${refusal}`);
  const run = session.runs.findLast(({ agent }) => agent === payload.agent_id);
  if (
    target.kind !== "code" || !run || !(run.reliances?.length || run.checked || target.worktree)
  ) return {};
  const { afterAllowedEdit } = await load<typeof import("./executor_edit.ts")>(
    "gates/executor_edit",
  );
  return { context: await afterAllowedEdit(scene, run, target) };
}

export async function guard(payload: Payload, open: () => Workspace): Promise<Reply> {
  if (EDIT_TOOLS.includes(payload.tool_name)) return guardEdit(open(), payload);
  const command = asText(payload.tool_input.command);
  if (command && isExecutor(payload)) {
    (await load<typeof import("../evidence/shell_marks.ts")>("evidence/shell_marks")).leaveMark(
      open(),
      payload,
    );
  }
  // A scheduled prompt reaches the client as if the person had typed it.
  if (/^\s*\/(vaultgate-override|close-out)\b/.test(asText(payload.tool_input.prompt))) {
    throw new Refusal("Only the person types that command. Ask the user to.");
  }
  if (
    !/vaultgate|override|ledger|\.claude|close-out|\b(rm|mv|clean|stash)\b/i.test(
      command.replace(/['"\\]/g, ""),
    )
  ) {
    return {};
  }
  const { gateShell } = await load<typeof import("./shell.ts")>("gates/shell");
  return gateShell(command, payload, open);
}
