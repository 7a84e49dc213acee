// A Messages API on loopback that answers from a script.
import { asText, type JsonObject } from "../../base/json.ts";
import { type Move, nextMove, type PlayedCall, type ToolMove, type Transcript } from "./script.ts";

interface Message {
  role: string;
  content: string | JsonObject[];
}

interface Thread {
  who: string;
  moves: Move[];
  /** Settles when the thread may make its first move. */
  ready?: Promise<void>;
}

function blocksOf(content: unknown): JsonObject[] {
  return Array.isArray(content) ? content : [{ type: "text", text: asText(content) }];
}

function eventStream(model: unknown, block: JsonObject): Response {
  const calls = block.type === "tool_use";
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = { id: `msg_${crypto.randomUUID()}`, type: "message", role: "assistant", model };
  const events: JsonObject[] = [
    { type: "message_start", message: { ...message, content: [], stop_reason: null, usage } },
    {
      type: "content_block_start",
      index: 0,
      content_block: { ...block, ...calls ? { input: {} } : { text: "" } },
    },
    {
      type: "content_block_delta",
      index: 0,
      delta: calls
        ? { type: "input_json_delta", partial_json: JSON.stringify(block.input) }
        : { type: "text_delta", text: block.text },
    },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: calls ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
  const body = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  return new Response(body.join(""), { headers: { "content-type": "text/event-stream" } });
}

export class ScriptedModel implements AsyncDisposable {
  /** The main thread's remaining moves. */
  readonly moves: Move[] = [];
  /** The first error that a move threw. A move that throws a `Response` has the API give that. */
  error?: unknown;
  /** Receives the whole of each request that a thread makes. */
  onRequest?: (who: string, body: string, headers: Headers) => void;
  private readonly server: Deno.HttpServer<Deno.NetAddr>;
  private readonly threads = new Map<string, Thread>();
  private readonly open = new Map<string, Omit<PlayedCall, "result" | "failed">>();
  /** The subagents that were dispatched and have not yet spoken, by their tool calls. */
  private readonly expected = new Map<string, Thread>();
  private held = Promise.withResolvers<void>();
  private readonly stopped = Promise.withResolvers<string>();

  /** With `cast`, each client that connects is an agent of `plan:run`, and makes the moves for its prompt. */
  constructor(
    private readonly transcript: Transcript,
    private readonly cast?: (prompt: string) => Thread,
  ) {
    this.threads.set("", { who: "main", moves: this.moves });
    this.server = Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {} },
      (request) =>
        this.answer(request).catch((error) => {
          if (error instanceof Response) return error;
          this.error ??= error;
          return new Response(null, { status: 400 });
        }),
    );
  }

  get url(): string {
    return `http://127.0.0.1:${this.server.addr.port}`;
  }

  /** Lets background agents begin. They wait for the turn to end, so that every run is the same. */
  release(): void {
    this.held.resolve();
    this.held = Promise.withResolvers();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.release();
    this.stopped.resolve("Stopped.");
    await this.server.shutdown();
  }

  /** The thread with that id. `open` makes it, if this is its first request. */
  private threadFor(id: string, model: unknown, open: () => Thread): Thread {
    return this.threads.getOrInsertComputed(id, () => {
      const thread = open();
      this.transcript.agents.push({ id, type: thread.who, model: asText(model) });
      return thread;
    });
  }

  private takeExpected(): Thread {
    const [[call, thread] = ["", { who: "unknown", moves: [] }]] = this.expected;
    this.expected.delete(call);
    return thread;
  }

  /** Records what has reached a thread since it last spoke. */
  private hear(thread: Thread, blocks: JsonObject[]): void {
    for (const block of blocks) {
      const call = this.open.get(asText(block.tool_use_id));
      const text = blocksOf(block.content ?? block.text).map((part) => asText(part.text)).join(
        "\n",
      );
      if (!call) {
        this.transcript.told.push({ who: thread.who, text });
        continue;
      }
      this.open.delete(asText(block.tool_use_id));
      const failed = block.is_error === true || /^TaskCompleted hook feedback/.test(text);
      if (failed) this.expected.delete(asText(block.tool_use_id));
      this.transcript.calls.push({ ...call, result: text, failed });
      if (call.move.agent && !failed && call.move.input.run_in_background !== false) {
        thread.moves.unshift(...call.move.meanwhile ?? [], "Waiting for the agent.");
      }
    }
  }

  private toolUse(thread: Thread, move: ToolMove): JsonObject {
    const id = `toolu_${crypto.randomUUID().replaceAll("-", "")}`;
    this.open.set(id, { move, who: thread.who });
    const moves = [...move.agent ?? []];
    const ready = move.input.run_in_background === false ? undefined : this.held.promise;
    if (move.tool === "Agent") {
      this.expected.set(id, { who: asText(move.input.subagent_type), moves, ready });
    }
    const resumed = move.agent && this.threads.get(asText(move.input.to) || "none");
    if (resumed) Object.assign(resumed, { moves, ready });
    return { type: "tool_use", id, name: move.tool, input: move.input };
  }

  private async answer(request: Request): Promise<Response> {
    if (URL.parse(request.url)?.pathname !== "/v1/messages") {
      return new Response(null, { status: 404 });
    }
    const bytes = await request.bytes();
    const json = new TextDecoder().decode(bytes);
    const body: { model: unknown; tools?: { name: string }[]; messages: Message[] } = JSON.parse(
      json,
    );
    const say = (text: string): Response => eventStream(body.model, { type: "text", text });
    const spoke = body.messages.findLastIndex(({ role }) => role === "assistant");
    const news = body.messages.slice(spoke + 1).flatMap(({ content }) => blocksOf(content));
    // The client also asks for titles, with no tools, and for summaries when it compacts.
    if (!body.tools?.length) return say("Scripted.");
    if (news.some(({ text }) => /summary of the conversation[^]*<summary>/.test(asText(text)))) {
      return say("<summary>Nothing is kept.</summary>");
    }
    const { cast } = this;
    const agent = request.headers.get("x-claude-code-agent-id");
    const session = cast && request.headers.get("x-claude-code-session-id");
    const thread = this.threadFor(
      agent ?? session ?? "",
      body.model,
      () =>
        cast && !agent
          ? cast(news.map(({ text }) => asText(text)).join("\n"))
          : this.takeExpected(),
    );
    this.transcript.requests.push({
      who: thread.who,
      bytes: bytes.length,
      tools: body.tools.map(({ name }) => name),
    });
    this.onRequest?.(thread.who, json, request.headers);
    this.hear(thread, news);
    await thread.ready;
    const move = await Promise.race([
      nextMove(thread.moves, this.transcript),
      this.stopped.promise,
    ]);
    return typeof move === "string"
      ? say(move)
      : eventStream(body.model, this.toolUse(thread, move));
  }
}
