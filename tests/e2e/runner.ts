// Runs `plan:run` against the real client and a scripted model.
import { assert } from "@std/assert";
import { offlineClient } from "../../lib/install/simulation/live_client.ts";
import { castOf } from "../../lib/install/simulation/runner_script.ts";
import { emptyTranscript, write } from "../../lib/install/simulation/script.ts";
import { ScriptedModel } from "../../lib/install/simulation/scripted_model.ts";
import { SOURCE } from "../../lib/workspace/source.ts";
import { CACHE, PATH, run, succeeded } from "../support/workspace.ts";
import { CLIENT_BIN, read } from "./live.ts";

/** Makes a plan from the person's terminal. `steps` are like `schema:api`. */
export async function made(w, steps, flags = [], id = "shop/limits") {
  succeeded(
    await w.cli([
      "plan:new",
      id,
      ...steps.flatMap((step) => ["--step", `${step}:it works`]),
      ...flags,
    ]),
  );
  const folder = `${w.vault}/${id.replace("/", "/plans/")}`;
  return w.p = {
    id,
    folder,
    master: `${folder}/00-master-plan.md`,
    ledger: `${folder}/ledger.jsonl`,
    steps: steps.map((step, at) => `${folder}/step-0${at + 1}-${step.split(":")[0]}.md`),
  };
}

/** Marks a move whose path is meant as it is written, in the person's checkout. */
export const literal = (move) => ({ ...move, isLiteral: true });

/** The moves that replace a file's text. The client writes over only a file that it has read. */
export function rewrite(w, path, text) {
  return [read(w.path(path)), write(w.path(path), text)];
}

/** Gives each agent its moves, with the paths in a repo led to the folder that its prompt names. */
function castInCheckouts(w, dispatches) {
  const cast = castOf(dispatches);
  const configured = w.json(".claude/vaultgate.json").repos;
  return (prompt) => {
    const folders = [...prompt.matchAll(/^- (\w+): (\/.*)$/gm)]
      .map(([, name, path]) => [`${w.path(configured[name] ?? name)}/`, `${path}/`]);
    const place = (move) => {
      if (typeof move === "function") return async (transcript) => place(await move(transcript));
      if (typeof move === "string" || move.isLiteral) return move;
      const path = move.input.file_path ?? "";
      const folder = !path.startsWith(w.vault) && folders.find(([from]) => path.startsWith(from));
      const input = folder ? { ...move.input, file_path: path.replace(...folder) } : move.input;
      return { ...move, input, agent: move.agent?.map(place), written: move };
    };
    const { who, moves } = cast(prompt);
    return { who, moves: moves.map(place) };
  };
}

/**
 * `dispatches` say what each agent does. `onStart` gets the runner's process. With `fakeClock`, each
 * wait takes no time, and the report has `waited`.
 */
export async function unattended(
  w,
  dispatches,
  args = [],
  {
    onStart,
    onRequest,
    fakeClock,
    untrusted,
    variables,
    cwd,
    wrapper,
    path = PATH,
    command = "plan:run",
  } = {},
) {
  const transcript = emptyTranscript();
  await using model = new ScriptedModel(transcript, castInCheckouts(w, dispatches));
  const credentials = new Set();
  model.onRequest = (who, body, headers) => {
    credentials.add(headers.get("x-api-key") ?? headers.get("authorization"));
    onRequest?.(who, body);
  };
  const { env } = offlineClient({
    cwd: w.root,
    home: w.home,
    variables: { PATH: `${CLIENT_BIN}:${path}`, TMPDIR: w.temp, ...variables },
  }, model.url);
  if (untrusted) {
    w.write(`${env.CLAUDE_CONFIG_DIR ?? w.home}/.claude.json`, { hasCompletedOnboarding: true });
  }
  // With a subscription's token the client may ask for its profile. That too must stay on loopback.
  if (env.CLAUDE_CODE_OAUTH_TOKEN) env.HTTPS_PROXY = model.url;
  const clock = ["run", "-A", "-c", `${SOURCE}/deno.json`, `${SOURCE}/tests/support/fake_clock.ts`];
  const result = fakeClock
    ? await run(Deno.execPath(), [...clock, JSON.stringify(fakeClock)], {
      cwd: w.root,
      env: { ...CACHE, ...env },
      onStart,
    })
    : await w.cli([command, "--json", ...args], { env, onStart, cwd, wrapper });
  assert(!model.error, `${model.error}\n${result.stderr}${result.stdout}`);
  return Object.assign(result, transcript, {
    credentials,
    of(move) {
      const call = transcript.calls.find((each) => [each.move, each.move.written].includes(move));
      assert(call, `No agent made ${JSON.stringify(move.input)}. ${result.stderr}`);
      return call;
    },
    heard: (who) =>
      transcript.told.filter((each) => each.who === who).map(({ text }) => text).join("\n"),
  });
}

/** Moves for which the API gives an error, however often the client tries. */
export function apiError(status, headers = {}, message = undefined) {
  const types = {
    400: "invalid_request_error",
    401: "authentication_error",
    429: "rate_limit_error",
    529: "overloaded_error",
  };
  const type = types[status] ?? "api_error";
  return Array(20).fill(() => {
    throw Response.json({ type: "error", error: { type, message: message ?? type } }, {
      status,
      headers,
    });
  });
}

/** The command lines of the processes that work in the scratch folder, once none is left or time is up. */
export async function leftRunning(w) {
  for (let tries = 0;; tries++) {
    // Deno reads /proc only with every permission.
    const script =
      'for p in /proc/[0-9]*; do case $(readlink $p/cwd) in "$0"*) tr "\\0" " " <$p/cmdline; echo ;; esac; done';
    const found = (await run("sh", ["-c", script, w.base])).stdout.split("\n").filter(Boolean);
    if (!found.length || tries === 100) return found;
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
}
