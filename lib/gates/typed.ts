// UserPromptExpansion fires only for a command that the person typed, so it speaks for them.
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { Failure, Refusal } from "../vault/failure.ts";
import type { Workspace } from "../vault/workspace.ts";
import { rule, type Ruling } from "./rulings.ts";
import { inSession } from "../plans/scene.ts";

function unquoted(text: string): string {
  return /^(["'“‘])(.*)["'”’]$/s.exec(text.trim())?.[2] ?? text.trim();
}

/** Reads typed arguments. A reason needs no quotes, and an apostrophe in it is only an apostrophe. */
function parseTypedOverride(typed: string): Ruling {
  const [head, ...flags] = typed.trim().split(/(?:^|\s)(?:--|—)(step|reason)(?:=|\s|$)/);
  const [, verb, plan] = /^(\S*)(.*)$/s.exec(head.trim())!;
  const request: Ruling = { verb, plan: unquoted(plan) || undefined };
  for (let at = 0; at < flags.length; at += 2) {
    const name = flags[at] as "step" | "reason";
    if (request[name] !== undefined) throw new Refusal(`The flag "--${name}" is given twice.`);
    request[name] = unquoted(flags[at + 1]);
  }
  return request;
}

export async function typedCommand(workspace: Workspace, payload: Payload): Promise<Reply> {
  if (payload.agent_id) return {};
  if (payload.command_name === "close-out") {
    return inSession(workspace, payload, ({ session }) => {
      session.closeOut = payload.prompt_id;
      return {};
    });
  }
  if (payload.command_name !== "vaultgate-override") return {};
  try {
    const { text: message } = await rule(workspace, parseTypedOverride(payload.command_args));
    return {
      notice: `vaultgate: ${message}`,
      context: `vaultgate: the user has ruled. ${message}`,
    };
  } catch (error) {
    throw error instanceof Failure ? new Refusal(error.message) : error;
  }
}
