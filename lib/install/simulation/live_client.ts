// Plays a script through the real Claude Code client: a cleared environment, a scratch HOME, a
// dummy key and the scripted model. Nothing leaves the machine.
import { Failure } from "../../base/errors.ts";
import { asText, type JsonObject, readObject } from "../../base/json.ts";
import { runProgram, startProgram } from "../../base/programs.ts";
import { writeFile } from "../../base/write.ts";
import { jsonLines } from "../../claude/stream.ts";
import { emptyTranscript, type ScriptedTurn, type Transcript } from "./script.ts";
import { ScriptedModel } from "./scripted_model.ts";

interface ClientOptions {
  /** The `claude` program. */
  program: string;
  /** Where the client starts. It is marked as trusted. */
  cwd: string;
  home: string;
  /** PATH, and anything else that the client and its hooks should see. */
  variables: Record<string, string>;
  args?: string[];
  /** Settings that outrank the project's. */
  settings?: JsonObject;
  /** Answers a permission prompt. The default is no. */
  permit?(input: JsonObject): boolean;
  /** Receives a function that does what Esc does. */
  onStart?(interrupt: () => void): void;
  onRequest?: ScriptedModel["onRequest"];
  seconds?: number;
}

/** After a background agent ends, the client starts a turn of its own within this time. */
const SETTLE_MS = 600;

/** Marks the folder as trusted, and gives the environment and the settings that keep a client on the model at `url`. */
export function offlineClient(
  { cwd, home, variables, settings }: Omit<ClientOptions, "program">,
  url: string,
): { env: Record<string, string>; settings: string } {
  const state = `${home}/.claude/.claude.json`;
  const projects = { [cwd]: { hasTrustDialogAccepted: true } };
  const trusted = { ...readObject(state), hasCompletedOnboarding: true, projects };
  writeFile(state, JSON.stringify(trusted));
  // Also given as settings, so that a project's own cannot send the run to a real model.
  const offline = {
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: "dummy-key",
    ANTHROPIC_AUTH_TOKEN: "",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_USE_BEDROCK: "",
    CLAUDE_CODE_USE_VERTEX: "",
    CLAUDE_CODE_USE_FOUNDRY: "",
    NO_PROXY: "127.0.0.1",
    no_proxy: "127.0.0.1",
  };

  const scratch = { HOME: home, CLAUDE_CONFIG_DIR: `${home}/.claude` };
  return {
    env: { SHELL: "/bin/bash", ...variables, ...offline, ...scratch },
    settings: JSON.stringify({
      ...settings,
      apiKeyHelper: "",
      env: { ...settings?.env as JsonObject, ...offline },
    }),
  };
}

function startClient(options: ClientOptions, url: string, signal: AbortSignal): Deno.ChildProcess {
  const { program, cwd } = options;
  const { env, settings } = offlineClient(options, url);
  const args = [
    ...["-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"],
    ...["--permission-prompt-tool", "stdio", "--strict-mcp-config", "--settings", settings],
    ...options.args ?? [],
  ];
  return startProgram(program, args, {
    cwd,
    clearEnv: true,
    env,
    stdin: "piped",
    stdout: "piped",
    stderr: "piped",
    signal,
  });
}

function answerPermission(
  message: JsonObject,
  options: ClientOptions,
  transcript: Transcript,
): JsonObject {
  const request = message.request as { tool_name: string; input: JsonObject } & JsonObject;
  const { tool_name, input } = request;
  transcript.asked.push(
    `${tool_name} ${JSON.stringify(input)} ${asText(request.decision_reason)}`.trim(),
  );
  const response = options.permit?.(input)
    ? { behavior: "allow", updatedInput: input }
    : { behavior: "deny", message: "The person said no." };
  return {
    type: "control_response",
    response: { subtype: "success", request_id: message.request_id, response },
  };
}

export async function playLive(turns: ScriptedTurn[], options: ClientOptions): Promise<Transcript> {
  const transcript = emptyTranscript();
  await using model = new ScriptedModel(transcript);
  model.onRequest = options.onRequest;
  const deadline = AbortSignal.timeout((options.seconds ?? 120) * 1000);
  const child = startClient(options, model.url, deadline);
  const stderr = new Response(child.stderr).text();
  const stdin = child.stdin.getWriter();
  // A write fails only when the client has gone, which its exit code then reports.
  const send = (message: JsonObject): Promise<unknown> =>
    stdin.write(new TextEncoder().encode(`${JSON.stringify(message)}\n`)).catch(() => false);
  const queue = [...turns];
  const nextTurn = (): Promise<unknown> => {
    const turn = queue.shift();
    if (!turn) return stdin.close().catch(() => false);
    model.moves.splice(0, Infinity, ...turn.moves);
    return send({ type: "user", message: { role: "user", content: turn.prompt } });
  };
  const interrupt = { type: "control_request", request: { subtype: "interrupt" } };
  options.onStart?.(() => send({ ...interrupt, request_id: crypto.randomUUID() }));
  const agents = new Set<unknown>();
  let idle: ReturnType<typeof setTimeout> | undefined;
  await nextTurn();
  for await (const message of jsonLines(child.stdout)) {
    const { type, subtype } = message;
    if (type === "control_request") await send(answerPermission(message, options, transcript));
    if (subtype === "informational") transcript.notices.push(asText(message.content));
    if (subtype === "task_started") agents.add(message.task_id);
    if (subtype === "task_notification") agents.delete(message.task_id);
    if (subtype === "init") clearTimeout(idle);
    if (type !== "result") continue;
    model.release();
    clearTimeout(idle);
    if (!agents.size) idle = setTimeout(nextTurn, transcript.agents.length ? SETTLE_MS : 0);
  }
  clearTimeout(idle);
  const { success, code } = await child.status;
  const errors = await stderr;
  await stdin.close().catch(() => false);
  if (model.error) throw model.error;
  if (success && !deadline.aborted) return transcript;
  const how = deadline.aborted ? "did not finish in time" : `exited with ${code}`;
  throw new Failure(`Claude Code ${how}. ${errors.trim()}`);
}

/** The client's version, or `undefined` when there is no such program or it gives none. */
export async function clientVersion(
  { program, home, variables }: Pick<ClientOptions, "program" | "home" | "variables">,
): Promise<string | undefined> {
  try {
    const env = { ...variables, HOME: home, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
    const { stdout } = await runProgram(program, ["--version"], { variables: env, seconds: 20 });
    return /\d+\.\d+\.\d+/.exec(stdout)?.[0];
  } catch (error) {
    // Deno drops the grant for a program that is not on PATH.
    if (error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotCapable) return;
    throw error;
  }
}
