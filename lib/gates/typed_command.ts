// UserPromptExpansion fires only for a command that the person typed, so no agent can fake it.
import { Failure, Refusal } from "../base/errors.ts";
import type { HookCall } from "../claude/hook.ts";
import type { Reply } from "../claude/reply.ts";
import { inSession } from "./shared/session.ts";
import { applyOverride, type TypedOverride } from "./shared/overrides.ts";

function unquote(text: string): string {
  return /^(["'“‘])(.*)["'”’]$/s.exec(text.trim())?.[2] ?? text.trim();
}

/** Reads typed arguments. A reason needs no quotes, and an apostrophe in it is only an apostrophe. */
function parseTypedOverride(typed: string): TypedOverride {
  const [head, ...flags] = typed.trim().split(/(?:^|\s)(?:--|—)(step|reason)(?:=|\s|$)/);
  const [, verb, plan] = /^(\S*)(.*)$/s.exec(head.trim())!;
  const request: TypedOverride = { verb, plan: unquote(plan) || undefined };
  for (let at = 0; at < flags.length; at += 2) {
    const name = flags[at] as "step" | "reason";
    if (request[name] !== undefined) throw new Refusal(`The flag "--${name}" is given twice.`);
    request[name] = unquote(flags[at + 1]);
  }
  return request;
}

export async function typedCommand(call: HookCall<"UserPromptExpansion">): Promise<Reply> {
  const { workspace, payload } = call;
  if (payload.agent) return {};
  if (payload.command === "close-out") {
    await inSession(call, ({ session }) => session.closeOut = payload.turn);
  }
  if (payload.command !== "vaultgate-override") return {};
  try {
    const { text: message } = await applyOverride(workspace, parseTypedOverride(payload.args));
    return {
      notice: `vaultgate: ${message}`,
      context: `vaultgate: the user has ruled. ${message}`,
    };
  } catch (error) {
    throw error instanceof Failure ? new Refusal(error.message) : error;
  }
}
