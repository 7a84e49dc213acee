// What Claude Code sends to a hook, one type for each event.
import { Failure } from "../base/errors.ts";
import { asObject, asText, type JsonObject, objectsIn, parseObject } from "../base/json.ts";
import { readToolCall, type ToolCall } from "./tools.ts";

export interface Subagent {
  id: string;
  type: string;
  /** The subagent that started this one, then the one that started that, and so on. */
  above?: Subagent[];
}

export interface BackgroundTask {
  id: string;
  isAgent: boolean;
}

interface Common {
  /** The event's name as the client gave it, which a reply must repeat. */
  event: string;
  session: string;
  cwd: string;
  transcript: string;
  /** The id of the prompt that is being answered. */
  turn: string;
  /** The permission mode. It is empty on an event that does not give it. */
  mode: string;
  /** True when the session has never touched a plan, so a hook can skip reading the config. */
  isStranger?: boolean;
  /** Absent on the main thread. */
  agent?: Subagent;
}

interface Fields {
  PreToolUse: { tool: ToolCall };
  /** PostToolUseFailure is read as this too. */
  PostToolUse: {
    tool: ToolCall;
    failed: boolean;
    /** The id of the agent or command that goes on in the background, if one does. */
    backgroundId?: string;
    /** For a Read: the lines that the agent was shown. */
    shown?: { start: number; lines: number };
  };
  SubagentStart: { agent: Subagent };
  SubagentStop: {
    agent: Subagent;
    message: string;
    model: string;
    backgroundTasks: BackgroundTask[];
  };
  Stop: { backgroundTasks: BackgroundTask[] };
  StopFailure: { error: string };
  TaskCompleted: { id: string; subject: string; description: string };
  ConfigChange: { path: string };
  UserPromptSubmit: { prompt: string };
  UserPromptExpansion: { command: string; args: string };
  PostCompact: { summary: string };
  SessionStart: { source: string };
  SessionEnd: unknown;
}

export type HookEvent = keyof Fields;

export type Payload<Event extends HookEvent = HookEvent> = Common & Fields[Event];

/** How many lines the Read tool gives when it is not told. */
const READ_LINES = 2000;

function requireText(raw: JsonObject, key: string): string {
  if (asText(raw[key])) return asText(raw[key]);
  throw new Failure(`Cannot read the hook's input: it has no "${key}".`);
}

function subagentOf(raw: JsonObject): Subagent {
  return { id: requireText(raw, "agent_id"), type: asText(raw.agent_type) };
}

function backgroundTasksOf(raw: JsonObject): BackgroundTask[] {
  return objectsIn(raw.background_tasks)
    .filter(({ status }) => (status ?? "running") === "running")
    .map(({ id, type }) => ({ id: asText(id), isAgent: type === "subagent" }));
}

/** The lines that a Read showed. If the agent already had them, only its request names them. */
function readShownLines(input: JsonObject, file: JsonObject): { start: number; lines: number } {
  return {
    start: Number(file.startLine ?? input.offset) || 1,
    lines: Number(file.numLines ?? input.limit ?? READ_LINES),
  };
}

const READERS: { [Event in HookEvent]: (raw: JsonObject) => Fields[Event] } = {
  PreToolUse: (raw) => ({ tool: readToolCall(raw) }),
  PostToolUse(raw) {
    const response = asObject(raw.tool_response);
    const launched = response.status === "async_launched" ? asText(response.agentId) : undefined;
    return {
      tool: readToolCall(raw),
      // The client reports exit 1 from grep, diff, test and the like as a success, with a note.
      failed: raw.hook_event_name === "PostToolUseFailure" || response.success === false ||
        Boolean(response.interrupted || response.returnCodeInterpretation),
      backgroundId: asText(response.backgroundTaskId) || launched,
      shown: raw.tool_name === "Read"
        ? readShownLines(asObject(raw.tool_input), asObject(response.file))
        : undefined,
    };
  },
  SubagentStart: (raw) => ({ agent: subagentOf(raw) }),
  SubagentStop: (raw) => ({
    agent: subagentOf(raw),
    message: asText(raw.last_assistant_message),
    model: asText(raw.model),
    backgroundTasks: backgroundTasksOf(raw),
  }),
  Stop: (raw) => ({ backgroundTasks: backgroundTasksOf(raw) }),
  StopFailure: (raw) => ({ error: asText(raw.error) || "unknown" }),
  TaskCompleted: (raw) => ({
    id: asText(raw.task_id),
    subject: asText(raw.task_subject),
    description: asText(raw.task_description),
  }),
  ConfigChange: (raw) => ({ path: asText(raw.file_path) }),
  UserPromptSubmit: (raw) => ({ prompt: asText(raw.prompt) }),
  UserPromptExpansion: (raw) => ({
    command: asText(raw.command_name),
    args: asText(raw.command_args),
  }),
  PostCompact: (raw) => ({ summary: asText(raw.compact_summary) }),
  SessionStart: (raw) => ({ source: asText(raw.source) }),
  SessionEnd: () => ({}),
};

export function parsePayload<Event extends HookEvent>(event: Event, text: string): Payload<Event> {
  const raw = parseObject(text, "the hook's input");
  const common: Common = {
    event: requireText(raw, "hook_event_name"),
    session: requireText(raw, "session_id"),
    cwd: requireText(raw, "cwd"),
    transcript: asText(raw.transcript_path),
    turn: asText(raw.prompt_id),
    mode: asText(raw.permission_mode),
    agent: raw.agent_id ? subagentOf(raw) : undefined,
  };
  return { ...common, ...READERS[event](raw) as object } as Payload<Event>;
}

/** Whether a prompt is the client's own message about an agent, and not something a person sent. */
export function isMachinePrompt(prompt: string): boolean {
  return /^\s*<(task-notification|agent-message)\b/.test(prompt);
}
