// The tool calls that hooks look at, one type for each kind.
import { resolve } from "@std/path/posix/resolve";
import { Failure } from "../base/errors.ts";
import { asObject, asText, type JsonObject } from "../base/json.ts";

type CallKind =
  /** The `path` of an edit or a read is absolute. Its symlinks are not resolved. */
  | { kind: "edit"; name: string; path: string }
  /** A `background` command is meant to outlive the call. */
  | { kind: "shell"; command: string; background: boolean }
  /** `type` is as the model wrote it, in any spelling. */
  | { kind: "agent"; type: string; prompt: string; description: string; name?: string }
  | { kind: "read"; path: string }
  | { kind: "schedule"; prompt: string }
  | { kind: "message"; to: string[]; message: string }
  | { kind: "stop-task"; task: string }
  | { kind: "exit-plan-mode"; plan: string; path: string }
  | { kind: "other" };

/** `input` is the call's input as it came, for a hook that sends it back changed. */
export type ToolCall<Kind = CallKind["kind"]> =
  & { id: string; input: JsonObject }
  & Extract<CallKind, { kind: Kind }>;

function kindOf(name: string, input: JsonObject, response: JsonObject, cwd: string): CallKind {
  const text = (key: string): string => asText(input[key]);
  const path = (): string => {
    const named = text("file_path") || text("notebook_path");
    if (named) return resolve(cwd, named);
    throw new Failure(`The ${name} call names no file.`);
  };
  switch (name) {
    case "Write":
    case "Edit":
    case "MultiEdit":
    case "NotebookEdit":
      return { kind: "edit", name, path: path() };
    case "Read":
      return { kind: "read", path: path() };
    case "Bash":
    case "PowerShell":
    case "Monitor": {
      const background = name === "Monitor" || input.run_in_background === true;
      return { kind: "shell", command: text("command"), background };
    }
    case "CronCreate":
    case "ScheduleWakeup":
      return { kind: "schedule", prompt: text("prompt") };
    case "Agent":
    case "Task":
      return {
        kind: "agent",
        type: text("subagent_type"),
        prompt: text("prompt"),
        description: text("description"),
        name: text("name") || undefined,
      };
    case "SendMessage":
      return { kind: "message", to: ["to", "recipient"].map(text), message: text("message") };
    case "TaskStop":
      return { kind: "stop-task", task: asText(response.task_id) || text("task_id") };
    case "ExitPlanMode": {
      // Before the call the plan is in its input, and afterwards in its response.
      const plan = asText(response.plan) || text("plan");
      const planPath = asText(response.filePath) || text("planFilePath");
      return { kind: "exit-plan-mode", plan, path: planPath };
    }
    default:
      return { kind: "other" };
  }
}

/** The call in the payload of a tool event. */
export function readToolCall(raw: JsonObject): ToolCall {
  const input = asObject(raw.tool_input);
  const response = asObject(raw.tool_response);
  const id = asText(raw.tool_use_id);
  return { id, input, ...kindOf(asText(raw.tool_name), input, response, asText(raw.cwd)) };
}
