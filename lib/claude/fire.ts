// Runs hook commands from a settings file, and reads their answers as the client does.
import { isObject, type JsonObject, tryObject } from "../vault/json.ts";
import { asText } from "./payload.ts";
import type { Reply } from "./reply.ts";
import { type Handler, handlersOf } from "./settings.ts";

export interface ShellResult {
  code: number;
  stdout: string;
  stderr: string;
}

export async function runShell(
  command: string,
  options: { cwd: string; env: Record<string, string>; input?: string; seconds?: number },
): Promise<ShellResult> {
  const child = new Deno.Command("sh", {
    args: ["-c", command],
    cwd: options.cwd,
    clearEnv: true,
    env: options.env,
    stdin: "piped",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  const deadline = setTimeout(() => child.kill("SIGKILL"), (options.seconds ?? 120) * 1000);
  const [{ code, stdout, stderr }] = await Promise.all([
    child.output().finally(() => clearTimeout(deadline)),
    // A command need not read its input.
    new Blob([options.input ?? ""]).stream().pipeTo(child.stdin).catch(() => false),
  ]);
  const decoder = new TextDecoder();
  return { code, stdout: decoder.decode(stdout), stderr: decoder.decode(stderr) };
}

function decode(event: string, handler: Handler, { code, stdout, stderr }: ShellResult): Reply {
  const output = tryObject(stdout) ?? {};
  const specific =
    isObject(output.hookSpecificOutput) && output.hookSpecificOutput.hookEventName === event
      ? output.hookSpecificOutput
      : {};
  const stated = specific.permissionDecision === "deny"
    ? specific.permissionDecisionReason
    : output.decision === "block" && output.reason;
  const failed = code === 2 || (code !== 0 && handler.onFailure === "block");
  return {
    refuse: asText(stated) || (failed ? stderr || `exit ${code}` : undefined),
    input: isObject(specific.updatedInput) ? specific.updatedInput : undefined,
    context: asText(specific.additionalContext) || undefined,
    notice: asText(output.systemMessage) || undefined,
  };
}

/** Fires every handler that matches the payload, and joins their answers. */
export async function fireHooks(
  hooks: unknown,
  payload: JsonObject,
  env: Record<string, string>,
): Promise<Reply> {
  const event = asText(payload.hook_event_name);
  const subject = asText(
    payload.tool_name ?? payload.command_name ?? payload.source ?? payload.agent_type,
  );
  const matching = handlersOf(hooks).filter((each) =>
    each.event === event && (!each.matcher || new RegExp(`^(?:${each.matcher})$`).test(subject))
  );
  const replies = await Promise.all(matching.map(async ({ handler }) => {
    const options = { cwd: asText(payload.cwd), env, input: JSON.stringify(payload) };
    const seconds = Number(handler.timeout) || undefined;
    return decode(event, handler, await runShell(handler.command, { ...options, seconds }));
  }));
  const joined = (key: "refuse" | "context" | "notice"): string | undefined =>
    replies.flatMap((reply) => reply[key] ?? []).join("\n") || undefined;
  const input = replies.find((reply) => reply.input)?.input;
  return { refuse: joined("refuse"), context: joined("context"), notice: joined("notice"), input };
}
