// One `claude -p` process, from its start to the end of its turn.
import { RUNNER } from "../base/environment.ts";
import {
  asObject,
  asText,
  formatJson,
  type JsonObject,
  objectsIn,
  readObject,
} from "../base/json.ts";
import { lastName } from "../base/paths.ts";
import { lastWords, signalGroup, startProgram } from "../base/programs.ts";
import { count, oneLine } from "../base/text.ts";
import { remove, writeFile } from "../base/write.ts";
import { jsonLines } from "../claude/stream.ts";
import { type Tokens, tokensIn } from "../claude/usage.ts";
import { reposOf } from "../evidence/checkouts/checkouts.ts";
import { findOwnVirtualEnv, withInstallsConfined } from "../evidence/checks/variables.ts";
import { sumTokens, tokensBy } from "../ledger/cost.ts";
import type { Cost } from "../ledger/events.ts";
import type { Plan } from "../plans/state/plan.ts";
import { blockerIn } from "../workflow/runs/receipts.ts";
import { agentFile } from "../workspace/sessions.ts";
import { setUpClient } from "./client_setup.ts";
import type { Runner } from "./context.ts";
import type { Denial } from "./denials.ts";
import { type Ending, endingIn, resetTimeIn, STOPPED } from "./endings.ts";
import type { ProgressLine } from "./progress.ts";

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
const HOOK_ERROR = /^\W*PreToolUse:\S+ hook error/;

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
  /** When the agent's first turn began. */
  began: number;
  line: ProgressLine;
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
    `${call.name} ${asText(input.command) || lastName(asText(input.file_path))}`.trim();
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

/** What a client has said in one turn. */
class Transcript {
  model = "";
  result?: JsonObject;
  private until?: number;
  private readonly usage = new Map<unknown, Tokens>();
  /** A Stop hook of the person's may ask for more after the report. Every such message counts. */
  private readonly answers: string[] = [];
  private said: string[] = [];
  /** The client lists what a hook refused as denied too, and no rule would allow that. */
  private readonly refused = new Set<unknown>();

  add(message: JsonObject): void {
    const { type, subtype, parent_tool_use_id: isOfHelper } = message;
    const body = asObject(message.message);
    this.until = resetTimeIn(message) ?? this.until;
    if (subtype === "init") this.model = asText(message.model);
    if (type === "result") this.result ??= message;
    if (type === "assistant") this.usage.set(body.id, tokensIn(body.usage));
    if (type === "assistant" && !isOfHelper) this.said.push(textIn(body));
    if (type === "user" && !isOfHelper) {
      if (textIn(body).startsWith("Stop hook feedback:")) this.answers.push(...this.said);
      this.said = [];
    }
    for (const { is_error, content, tool_use_id } of objectsIn(body.content)) {
      if (is_error && HOOK_ERROR.test(asText(content))) this.refused.add(tool_use_id);
    }
  }

  /** `cut` is how the turn ended if it has no result. A client that was refused has none that counts. */
  toTurn(cut: Ending): Turn {
    const { result, model, usage, refused } = this;
    const ending = result && cut.how !== "refused" ? endingIn(result, this.until) : cut;
    if (ending.how === "answered") {
      const all = [...this.answers, ending.text].filter(Boolean);
      // Only a report's opening says that its agent is blocked.
      const blocked = all.filter((text) => blockerIn(text) !== undefined);
      ending.text = [...new Set([...blocked, ...all])].join("\n\n");
    }
    const denials = objectsIn(result?.permission_denials)
      .filter(({ tool_use_id }) => !refused.has(tool_use_id))
      .map((denial) => ({ tool: asText(denial.tool_name), input: asObject(denial.tool_input) }));
    const cost = result ? costIn(result) : { tokens: sumTokens([...usage.values()]) };
    return { ending, model, cost, denials };
  }
}

export async function takeTurn(runner: Runner, call: ClientCall): Promise<Turn> {
  const { workspace, bounds, variables } = runner;
  const { root, env, config: { run: { idleMinutes, agentMinutes } } } = workspace;
  const record = agentFile(workspace, env.session!, call.agent);
  const prompt = `${record}.prompt`;
  const settings = `${record}.settings`;
  writeFile(record, formatJson({ type: call.type }));
  writeFile(prompt, call.prompt);
  const { cwd, args } = setUpClient(workspace, call.plan, call.type, settings);
  const words = [...clientArguments(call), ...args];
  // In a folder of repos the client starts above them.
  const folders = [cwd, ...reposOf(workspace, call.plan).map(({ path }) => path)];
  const withVirtualEnv = folders.find((each) => findOwnVirtualEnv(workspace, each)) ?? cwd;
  const child = startProgram("sh", ["-c", WATCHDOG_SCRIPT, prompt, ...words], {
    cwd,
    clearEnv: true,
    env: {
      ...withInstallsConfined(workspace, withVirtualEnv, variables),
      [RUNNER]: env.session!,
      VAULTGATE_WORKSPACE: root!,
    },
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
  const end = (how: Ending["how"], text: string): void => {
    if (!forced) child.stdin.close().catch(() => false);
    forced ??= { how, text };
  };
  const stop = (): void => end(STOPPED.how, STOPPED.text);
  const endSilent = (): void => end("crashed", `it was silent for ${count(idleMinutes, "minute")}`);
  const overtime = `it worked for the ${
    count(agentMinutes, "minute")
  } that "run.agentMinutes" allows`;
  const due = call.began + agentMinutes * 60_000;
  const late = due <= bounds.deadline
    ? setTimeout(end, due - bounds.now, "crashed", overtime)
    : setTimeout(stop, bounds.deadline - bounds.now);
  let idle = setTimeout(endSilent, idleMinutes * 60_000);
  bounds.stop.addEventListener("abort", stop);
  if (bounds.stop.aborted) stop();

  const transcript = new Transcript();
  for await (const message of jsonLines(child.stdout)) {
    if (!transcript.result) {
      clearTimeout(idle);
      idle = setTimeout(endSilent, message.type === "result" ? EXIT_MS : idleMinutes * 60_000);
    }
    transcript.add(message);
    const { subtype, error_status, attempt } = message;
    if (subtype === "init" && !readObject(record)?.hooked) end("refused", NO_HOOKS);
    if (subtype === "api_retry" && error_status === 401 && Number(attempt) >= LOGIN_TRIES) {
      end("refused", NOT_SIGNED_IN);
    }
    const activity = activityIn(message);
    if (activity) call.line.show(activity);
  }
  clearTimeout(idle);
  clearTimeout(late);
  bounds.stop.removeEventListener("abort", stop);
  const [{ code }, stderr] = await Promise.all([exit, errors]);
  if (!forced) await child.stdin.close().catch(() => false);
  remove(prompt);
  remove(settings);
  const text = `the client failed: ${oneLine(lastWords({ code, stdout: "", stderr }))}`;
  return transcript.toTurn(forced ?? { how: "crashed", text });
}
