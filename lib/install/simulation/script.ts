// A scripted conversation. The real client plays it against a scripted model, and the stand-in
// plays it straight into the hooks.
import type { JsonObject } from "../../base/json.ts";

export interface ToolMove {
  tool: string;
  input: JsonObject;
  /** For Agent and SendMessage: what the subagent does. */
  agent?: Move[];
  /** For a background agent: what the main thread does before the agent's first move. */
  meanwhile?: Move[];
}

/** A tool call, or text that ends the turn. A function is called when its moment comes. */
export type Move =
  | ToolMove
  | string
  | ((transcript: Transcript) => ToolMove | string | Promise<ToolMove | string>);

export interface ScriptedTurn {
  prompt: string;
  moves: Move[];
}

export interface PlayedCall {
  move: ToolMove;
  /** `main`, or the subagent's type. */
  who: string;
  result: string;
  /** Whether a hook refused the call or the tool failed. */
  failed: boolean;
}

export interface Transcript {
  calls: PlayedCall[];
  /** The text that prompts and hooks put before a model. */
  told: { who: string; text: string }[];
  /** What hooks showed the person. */
  notices: string[];
  /** The tool calls for which the client asked permission. */
  asked: string[];
  /** The subagents, as they start. The stand-in runs no model, so it names none. */
  agents: { id: string; type: string; model?: string }[];
  /** What the scripted model was sent. */
  requests: { who: string; bytes: number; tools: string[] }[];
}

export function emptyTranscript(): Transcript {
  return { calls: [], told: [], notices: [], asked: [], agents: [], requests: [] };
}

/** Takes the next move from a queue. An empty queue ends the turn. */
export async function nextMove(queue: Move[], transcript: Transcript): Promise<ToolMove | string> {
  const move = queue.shift() ?? "Done.";
  return typeof move === "function" ? await move(transcript) : move;
}

/** A foreground dispatch of a subagent that makes `moves`. */
export function dispatch(type: string, prompt: string, ...moves: Move[]): ToolMove {
  const description = `Run the ${type}`;
  const input = { subagent_type: type, description, prompt, run_in_background: false };
  return { tool: "Agent", input, agent: moves };
}

export function write(file_path: string, content: string): ToolMove {
  return { tool: "Write", input: { file_path, content } };
}

export function bash(command: string): ToolMove {
  return { tool: "Bash", input: { command } };
}
