// The gate on edit tools and shell commands. It runs on every such call, so it loads the plan
// code only when a call needs it.
import { EDIT_TOOLS, editedPath } from "../claude/edit.ts";
import { asText, type Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { readSession } from "../plans/session.ts";
import { Failure, Refusal } from "../vault/failure.ts";
import type { Workspace } from "../vault/workspace.ts";
import { classify } from "./targets.ts";

/**
 * Deno reads the whole graph behind a literal `import()` at start-up, so the name is a variable.
 * The type still comes from the module.
 */
function load<Module>(name: string): Promise<Module> {
  return import(import.meta.resolve(`./${name}.ts`));
}

async function guardEdit(workspace: Workspace, payload: Payload): Promise<Reply> {
  const path = editedPath(payload);
  if (!path) throw new Failure(`The ${payload.tool_name} call names no file.`);
  const target = classify(workspace, path);
  if (target.kind === "free") return {};
  const session = readSession(workspace, payload.session_id);
  const gated = session.plans.length || session.runs.length || workspace.config.strict;
  if (target.kind === "code" && !gated) return {};
  const { gateWrite } = await load<typeof import("./writes.ts")>("writes");
  return gateWrite({ workspace, session, payload }, target, path);
}

export async function guard(payload: Payload, open: () => Workspace): Promise<Reply> {
  if (EDIT_TOOLS.includes(payload.tool_name)) return guardEdit(open(), payload);
  const command = asText(payload.tool_input.command);
  // A scheduled prompt reaches the client as if the person had typed it.
  if (/^\s*\/(vaultgate-override|close-out)\b/.test(asText(payload.tool_input.prompt))) {
    throw new Refusal("Only the person types that command. Ask the user to.");
  }
  if (!/vaultgate|override|ledger|\.claude|close-out/i.test(command.replace(/['"\\]/g, ""))) {
    return {};
  }
  const { gateShell } = await load<typeof import("./shell.ts")>("shell");
  return gateShell(command, payload.cwd, open);
}
