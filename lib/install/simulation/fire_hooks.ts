// Runs hook commands from a settings file, and reads their answers as the client does.
import { asObject, asText, isObject, type JsonObject, tryObject } from "../../base/json.ts";
import { type ProgramOptions, type ProgramResult, runProgram } from "../../base/programs.ts";
import type { Reply } from "../../claude/reply.ts";
import { type Handler, handlersOf } from "../../claude/settings.ts";

export function runShell(command: string, options: ProgramOptions): Promise<ProgramResult> {
  return runProgram("sh", ["-c", command], { ...options, seconds: options.seconds ?? 120 });
}

function decode(event: string, handler: Handler, { code, stdout, stderr }: ProgramResult): Reply {
  const output = tryObject(stdout) ?? {};
  const given = asObject(output.hookSpecificOutput);
  const specific = given.hookEventName === event ? given : {};
  const stated = specific.permissionDecision === "deny"
    ? specific.permissionDecisionReason
    : output.decision === "block" && output.reason;
  const failed = code === 2 || (code !== 0 && handler.onFailure === "block");
  return {
    refuse: asText(stated) || (failed ? stderr || `exit ${code}` : undefined),
    ask: specific.permissionDecision === "ask"
      ? asText(specific.permissionDecisionReason)
      : undefined,
    input: isObject(specific.updatedInput) ? specific.updatedInput : undefined,
    context: asText(specific.additionalContext) || undefined,
    notice: asText(output.systemMessage) || undefined,
  };
}

/** Fires every handler that matches the payload, and joins their answers. */
export async function fireHooks(
  hooks: unknown,
  payload: JsonObject,
  variables: Record<string, string>,
  run = runShell,
): Promise<Reply> {
  const event = asText(payload.hook_event_name);
  const subject = asText(
    payload.tool_name ?? payload.command_name ?? payload.source ?? payload.agent_type,
  );
  const matching = handlersOf(hooks).filter((each) =>
    each.event === event && (!each.matcher || new RegExp(`^(?:${each.matcher})$`).test(subject))
  );
  const replies = await Promise.all(matching.map(async ({ handler }) => {
    const options = { cwd: asText(payload.cwd), variables, input: JSON.stringify(payload) };
    const seconds = Number(handler.timeout) || undefined;
    return decode(event, handler, await run(handler.command, { ...options, seconds }));
  }));
  const joined: Reply = { input: replies.find((reply) => reply.input)?.input };
  for (const key of ["refuse", "ask", "context", "notice"] as const) {
    joined[key] = replies.flatMap((reply) => reply[key] ?? []).join("\n") || undefined;
  }
  return joined;
}
