// Plays the client's part without the client: it fires the installed hooks in the client's order,
// obeys their answers, and carries out the tool calls that they let through.
import { asText, type JsonObject } from "../../base/json.ts";
import { readText } from "../../base/read.ts";
import { writeFile } from "../../base/write.ts";
import { editedText } from "../../claude/edit.ts";
import type { Reply } from "../../claude/reply.ts";
import { fireHooks, runShell } from "./fire_hooks.ts";
import {
  emptyTranscript,
  type Move,
  nextMove,
  type PlayedCall,
  type ScriptedTurn,
  type ToolMove,
  type Transcript,
} from "./script.ts";

/** The client overrides a hook that blocks a stop more often than this. */
const BLOCK_CAP = 8;

interface StandInOptions {
  /** The `hooks` of a settings file. */
  hooks: unknown;
  cwd: string;
  /** A scratch HOME. */
  home: string;
  variables: Record<string, string>;
  session?: string;
  /** The permission mode. */
  mode?: string;
  /** Whether to carry out a write, or a call that a hook asks about. The default is yes. */
  permit?(input: JsonObject): boolean;
  /** Runs the hooks' commands and the agents'. The default starts a shell. */
  runShell?: typeof runShell;
}

/** The fields that mark a payload as a subagent's. */
type AgentFields = { agent_id: string; agent_type: string };

type Outcome = Pick<PlayedCall, "result" | "failed"> & { response?: JsonObject };

export class StandIn {
  readonly transcript: Transcript = emptyTranscript();
  readonly session: string;
  promptId: string = crypto.randomUUID();
  private readonly envFile: string;

  constructor(private readonly options: StandInOptions) {
    this.session = options.session ?? crypto.randomUUID();
    this.envFile = `${options.home}/env-${this.session}.sh`;
  }

  private get variables(): Record<string, string> {
    const { variables, home } = this.options;
    return { ...variables, HOME: home, CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: this.session };
  }

  async fire(event: string, fields: JsonObject = {}): Promise<Reply> {
    const { hooks, cwd, home } = this.options;
    const reply = await fireHooks(hooks, {
      session_id: this.session,
      transcript_path: `${home}/transcripts/${this.session}.jsonl`,
      cwd,
      prompt_id: this.promptId,
      permission_mode: this.options.mode ?? "default",
      hook_event_name: event,
      ...fields,
    }, {
      ...this.variables,
      CLAUDE_PROJECT_DIR: cwd,
      ...event === "SessionStart" && { CLAUDE_ENV_FILE: this.envFile },
    }, this.options.runShell);
    const text = reply.context ?? (event.endsWith("Stop") ? reply.refuse : undefined);
    if (text) this.transcript.told.push({ who: asText(fields.agent_type) || "main", text });
    if (reply.notice) this.transcript.notices.push(reply.notice);
    return reply;
  }

  /** The person sends a prompt, or types a slash command. */
  async prompt(prompt: string): Promise<Reply> {
    this.promptId = crypto.randomUUID();
    const reply = await this.fire("UserPromptSubmit", { prompt });
    const [, command_name, command_args] = /^\/(\S+) ?(.*)$/s.exec(prompt) ?? [];
    return command_name
      ? this.fire("UserPromptExpansion", { command_name, command_args, prompt })
      : reply;
  }

  /** Makes moves until one is text and the stop is allowed. Gives that text. */
  async run(moves: Move[], agent?: AgentFields): Promise<string> {
    const queue = [...moves];
    for (let blocks = 0;;) {
      const move = await nextMove(queue, this.transcript);
      if (typeof move !== "string") {
        await this.call(move, agent);
        continue;
      }
      const fields = {
        ...agent,
        last_assistant_message: move,
        stop_hook_active: blocks > 0,
        background_tasks: [],
      };
      const { refuse } = await this.fire(agent ? "SubagentStop" : "Stop", fields);
      if (!refuse || ++blocks > BLOCK_CAP) return move;
    }
  }

  async startAgent(type: string, prompt: string): Promise<AgentFields> {
    const id = `a${crypto.randomUUID().replaceAll("-", "").slice(0, 16)}`;
    const agent = { agent_id: id, agent_type: type };
    this.transcript.agents.push({ id, type });
    this.transcript.told.push({ who: type, text: prompt });
    await this.fire("SubagentStart", agent);
    return agent;
  }

  private async carryOut(move: ToolMove, input: JsonObject): Promise<Outcome> {
    const path = asText(input.file_path);
    if (move.tool === "Agent") {
      const agent = await this.startAgent(asText(input.subagent_type), asText(input.prompt));
      const result = await this.run(move.agent ?? [], agent);
      return { result, failed: false, response: { status: "completed", agentId: agent.agent_id } };
    }
    if (move.tool === "Bash") {
      const command = `${readText(this.envFile) ?? ""}\n${input.command}`;
      const { code, stdout, stderr } = await (this.options.runShell ?? runShell)(command, {
        cwd: this.options.cwd,
        variables: this.variables,
      });
      return { result: (stdout + stderr).trim(), failed: code !== 0, response: { stdout, stderr } };
    }
    if (move.tool === "Read") return { result: readText(path) ?? "", failed: false };
    if (!path) return { result: "", failed: false };
    const text = editedText({ name: move.tool, input }, readText(path) ?? "");
    if (text === undefined || this.options.permit?.(input) === false) {
      return { result: "Not written.", failed: true };
    }
    writeFile(path, text);
    return { result: "Written.", failed: false };
  }

  /** One tool call, with its hooks. Subagents run in the foreground. */
  async call(move: ToolMove, agent?: AgentFields): Promise<PlayedCall> {
    const fields = { ...agent, tool_name: move.tool, tool_use_id: `toolu_${crypto.randomUUID()}` };
    const { refuse: denial, ask, input = move.input } = await this.fire("PreToolUse", {
      ...fields,
      tool_input: move.input,
    });
    if (ask && !denial) this.transcript.asked.push(`${move.tool} ${JSON.stringify(input)} ${ask}`);
    const refuse = denial ??
      (ask && this.options.permit?.(input) === false && "The person said no.");
    const { response, ...outcome } = refuse
      ? { result: refuse, failed: true }
      : await this.carryOut(move, input);
    if (!refuse) {
      const event = outcome.failed ? "PostToolUseFailure" : "PostToolUse";
      await this.fire(event, { ...fields, tool_input: input, tool_response: response });
    }
    const call = { move, who: agent?.agent_type ?? "main", ...outcome };
    this.transcript.calls.push(call);
    return call;
  }

  /** A whole session, from its start to its end. */
  async play(turns: ScriptedTurn[]): Promise<Transcript> {
    await this.fire("SessionStart", { source: "startup" });
    for (const { prompt, moves } of turns) {
      if (!(await this.prompt(prompt)).refuse) await this.run(moves);
    }
    await this.fire("SessionEnd", { reason: "other" });
    return this.transcript;
  }
}
