// What Claude Code sends to a hook.
import { Failure } from "../vault/failure.ts";
import { isObject, type JsonObject, parseObject } from "../vault/json.ts";

const PAYLOAD_LIMIT = 32 * 1024 * 1024;

export type HookEvent =
  | "PreToolUse"
  | "PostToolUse"
  | "PostToolUseFailure"
  | "SubagentStart"
  | "SubagentStop"
  | "Stop"
  | "TaskCompleted"
  | "ConfigChange"
  | "UserPromptSubmit"
  | "UserPromptExpansion"
  | "SessionStart"
  | "SessionEnd";

const TEXT_FIELDS = [
  "transcript_path",
  "prompt_id",
  "model",
  "agent_id",
  "agent_type",
  "tool_name",
  "tool_use_id",
  "last_assistant_message",
  "prompt",
  "source",
  "file_path",
  "task_subject",
  "task_description",
  "command_name",
  "command_args",
] as const;

/** A field that the event lacks is empty. Only a subagent has an `agent_id`. */
export interface Payload extends Record<typeof TEXT_FIELDS[number], string> {
  hook_event_name: string;
  session_id: string;
  cwd: string;
  duration_ms: number;
  tool_input: JsonObject;
  tool_response: JsonObject;
  background_tasks: JsonObject[];
}

/** A value from a payload as text; empty when it is anything else. */
export function asText(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function parsePayload(text: string): Payload {
  const raw = parseObject(text, "the hook's input");
  const need = (key: string): string => {
    if (asText(raw[key])) return raw[key] as string;
    throw new Failure(`Cannot read the hook's input: it has no "${key}".`);
  };
  const object = (value: unknown): JsonObject => isObject(value) ? value : {};
  return {
    ...Object.fromEntries(TEXT_FIELDS.map((key) => [key, asText(raw[key])])),
    hook_event_name: need("hook_event_name"),
    session_id: need("session_id"),
    cwd: need("cwd"),
    duration_ms: Number(raw.duration_ms) || 0,
    tool_input: object(raw.tool_input),
    tool_response: object(raw.tool_response),
    background_tasks: Array.isArray(raw.background_tasks) ? raw.background_tasks.map(object) : [],
  } as Payload;
}

export function readPayload(): Payload {
  const decoder = new TextDecoder();
  const chunk = new Uint8Array(64 * 1024);
  let text = "";
  for (let size = 0, read; (read = Deno.stdin.readSync(chunk)) !== null;) {
    if ((size += read) > PAYLOAD_LIMIT) {
      throw new Failure("Cannot read the hook's input: it is over the limit of 32 MiB.");
    }
    text += decoder.decode(chunk.subarray(0, read), { stream: true });
  }
  return parsePayload(text);
}

/** Whether a prompt is the client's own message about an agent, and not something a person sent. */
export function isMachinePrompt(prompt: string): boolean {
  return /^\s*<(task-notification|agent-message)\b/.test(prompt);
}
