// One `claude -p` process, from its start to the end of its turn.
import { basename } from "@std/path/posix/basename";
import { RUNNER } from "../base/environment.ts";
import {
  asObject,
  asText,
  formatJson,
  type JsonObject,
  objectsIn,
  readObject,
} from "../base/json.ts";
import { lastWords, signalGroup, startProgram } from "../base/programs.ts";
import { count, oneLine } from "../base/text.ts";
import { remove, writeFile } from "../base/write.ts";
import { jsonLines } from "../claude/stream.ts";
import { type Tokens, tokensIn } from "../claude/usage.ts";
import { sumTokens, tokensBy } from "../ledger/cost.ts";
import type { Cost } from "../ledger/events.ts";
import type { Plan } from "../plans/state/plan.ts";
import { blockerIn } from "../workflow/runs/receipts.ts";
import { agentFile } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { setUpClient } from "./client_setup.ts";
import { type Ending, endingIn, resetTimeIn, STOPPED } from "./endings.ts";

/**
 * Runs the client in a process group of its own, with the prompt from the file `$0`. The group is
 * ended when stdin closes, which also happens if the runner is killed. The client is asked first,
 * since only it can end its shell commands.
 */
const WATCHDOG_SCRIPT = `exec 3<&0
"$@" <"$0" 3<&- &
client=$!
{
  read -r _ <&3
  kill -TERM $client
  for _ in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20; do kill -0 $client && sleep 0.25; done
  kill -KILL 0
} >/dev/null 2>&1 &
wait $client`;

/**
 * How often the client may retry after a 401. It would retry a bad key for three minutes, while
 * renewing a sign-in takes only one retry.
 */
const LOGIN_TRIES = 2;
const NOT_SIGNED_IN = "the API answers 401. Sign in to Claude Code again, or correct its key";
const NO_HOOKS =
  'the client did not load vaultgate\'s hooks. Run `vaultgate doctor --live`, and look at "run.args"';

/** How long a client may take to exit after its answer. It would wait for a command that is still running. */
const EXIT_MS = 3000;

interface ClientCall {
  /** The id of the client's session, which is the agent's. */
  agent: string;
  type: string;
  /** The plan, as the agent's step sees it. A new plan's planner has none. */
  plan?: Plan;
  prompt: string;
  /** Whether it continues that session. */
  resume: boolean;
  /** The most that the agent's whole session may cost, in US dollars. */
  usd?: number;
  /** How long it may work, and how it then ends. */
  limit: { milliseconds: number; ending: Ending };
  /** The client's environment. */
  variables: Record<string, string>;
  stop: AbortSignal;
  /** Says what the agent is doing. */
  show(activity: string): void;
}

/** A tool call that the person's permissions did not allow. */
export interface Denial {
  tool: string;
  input: JsonObject;
}

export interface Turn {
  ending: Ending;
  model: string;
  /** The cost of the agent's whole session so far, including its subagents. */
  cost: Cost;
  denials: Denial[];
}

function clientArguments({ agent, type, resume, usd }: ClientCall): string[] {
  return [
    ...["claude", "-p", "--verbose", "--output-format", "stream-json", "--agent", type],
    ...[resume ? "--resume" : "--session-id", agent],
    // In acceptEdits the client would also let the others' shells write files.
    ...["--permission-mode", type === "executor" ? "acceptEdits" : "default"],
    ...usd === undefined ? [] : ["--max-budget-usd", String(usd)],
  ];
}

function activityIn(message: JsonObject): string | undefined {
  if (message.subtype === "api_retry") {
    return `retrying after ${message.error_status ?? "a lost connection"}`;
  }
  const call = objectsIn(asObject(message.message).content).findLast(({ type }) =>
    type === "tool_use"
  );
  const input = asObject(call?.input);
  return call &&
    `${call.name} ${asText(input.command) || basename(asText(input.file_path) || " ")}`.trim();
}

function textIn({ content }: JsonObject): string {
  return asText(content) || objectsIn(content).map(({ text }) => asText(text)).join("");
}

function costIn(result: JsonObject): Cost {
  const models = Object.values(asObject(result.modelUsage)).map(asObject);
  const fields = {
    input: "inputTokens",
    output: "outputTokens",
    cacheRead: "cacheReadInputTokens",
    cacheWrite: "cacheCreationInputTokens",
  };
  const tokens = models.map((model) => tokensBy((kind) => Number(model[fields[kind]]) || 0));
  const usd = typeof result.total_cost_usd === "number" ? result.total_cost_usd : undefined;
  return { tokens: sumTokens(tokens), usd };
}

export async function takeTurn(workspace: Workspace, call: ClientCall): Promise<Turn> {
  const { root, env, config } = workspace;
  const record = agentFile(workspace, env.session!, call.agent);
  const prompt = `${record}.prompt`;
  writeFile(record, formatJson({ type: call.type }));
  writeFile(prompt, call.prompt);
  const settings = `${record}.settings`;
  const { cwd, args } = setUpClient(workspace, call.plan, call.type, settings);
  const child = startProgram("sh", [
    "-c",
    WATCHDOG_SCRIPT,
    prompt,
    ...clientArguments(call),
    ...args,
  ], {
    cwd,
    clearEnv: true,
    env: { ...call.variables, [RUNNER]: env.session!, VAULTGATE_WORKSPACE: root! },
    detached: true,
    stdin: "piped",
    stdout: "piped",
    stderr: "piped",
  });
  child.ref();
  const errors = new Response(child.stderr).text();
  // Kill the group when the client exits, since the watchdog and any leftover commands outlive it.
  const exit = child.status.finally(() => signalGroup(child.pid, "SIGKILL"));

  let forced: Ending | undefined;
  const end = (ending: Ending): void => {
    if (!forced) child.stdin.close().catch(() => false);
    forced ??= ending;
  };
  const interrupt = (): void => end(STOPPED);
  const watchIdle = (): ReturnType<typeof setTimeout> =>
    setTimeout(end, config.run.idleMinutes * 60_000, {
      how: "crashed",
      cause: `it was silent for ${count(config.run.idleMinutes, "minute")}`,
    });
  call.stop.addEventListener("abort", interrupt);
  if (call.stop.aborted) interrupt();

  let idle = watchIdle();
  const late = setTimeout(end, call.limit.milliseconds, call.limit.ending);
  // A Stop hook of the person's may ask for more after the report. Every such message counts.
  const answers: string[] = [];
  let said: string[] = [];
  let model = "";
  let result: JsonObject | undefined;
  let until: number | undefined;
  const usage = new Map<unknown, Tokens>();
  const denials: Denial[] = [];
  // The client lists what a hook refused as denied too, and no rule would allow that.
  const refused = new Set<unknown>();
  for await (const message of jsonLines(child.stdout)) {
    if (!result) {
      clearTimeout(idle);
      idle = watchIdle();
    }
    const { type, subtype } = message;
    const body = asObject(message.message);
    if (subtype === "init") {
      model = asText(message.model);
      if (!readObject(record)?.hooked) end({ how: "refused", cause: NO_HOOKS });
    }
    if (subtype === "api_retry" && message.error_status === 401) {
      if (Number(message.attempt) >= LOGIN_TRIES) end({ how: "refused", cause: NOT_SIGNED_IN });
    }
    until = resetTimeIn(message) ?? until;
    if (type === "assistant") usage.set(body.id, tokensIn(body.usage));
    if (type === "assistant" && !message.parent_tool_use_id) said.push(textIn(body));
    if (type === "user" && !message.parent_tool_use_id) {
      if (textIn(body).startsWith("Stop hook feedback:")) answers.push(...said);
      said = [];
    }
    for (const block of type === "user" ? objectsIn(body.content) : []) {
      if (block.is_error && /^\W*PreToolUse:\S+ hook error/.test(asText(block.content))) {
        refused.add(block.tool_use_id);
      }
    }
    if (type === "result" && !result) {
      result = message;
      clearTimeout(idle);
      idle = setTimeout(end, EXIT_MS, endingIn(result));
      for (const denial of objectsIn(message.permission_denials)) {
        if (refused.has(denial.tool_use_id)) continue;
        denials.push({ tool: asText(denial.tool_name), input: asObject(denial.tool_input) });
      }
    }
    const activity = activityIn(message);
    if (activity) call.show(activity);
  }
  clearTimeout(idle);
  clearTimeout(late);
  call.stop.removeEventListener("abort", interrupt);
  const [{ code }, stderr] = await Promise.all([exit, errors]);
  if (!forced) await child.stdin.close().catch(() => false);
  remove(prompt);
  remove(settings);
  const crash: Ending = {
    how: "crashed",
    cause: `the client failed: ${oneLine(lastWords({ code, stdout: "", stderr }))}`,
  };
  const ending = result && forced?.how !== "refused" ? endingIn(result, until) : forced ?? crash;
  if (ending.how === "answered") {
    const all = [...answers, ending.text].filter(Boolean);
    // Only a report's opening says that its agent is blocked.
    const blocked = all.filter((text) => blockerIn(text) !== undefined);
    ending.text = [...new Set([...blocked, ...all])].join("\n\n");
  }
  return {
    ending,
    model,
    cost: result ? costIn(result) : { tokens: sumTokens([...usage.values()]) },
    denials,
  };
}
