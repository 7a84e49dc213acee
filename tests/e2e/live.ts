// The real client, installed from npm at the version that vaultgate is tested on.
import { assert } from "@std/assert";
import { join } from "@std/path";
import { withLock } from "../../lib/base/lock.ts";
import { statOf } from "../../lib/base/read.ts";
import { TESTED_CLIENT } from "../../lib/install/doctor/doctor.ts";
import { playLive } from "../../lib/install/simulation/live_client.ts";
import { SOURCE } from "../../lib/workspace/source.ts";
import { PATH, run, succeeded } from "../support/workspace.ts";

const folder = join(SOURCE, ".cache", `claude-code-${TESTED_CLIENT}`);
const platform = `${Deno.build.os}-${Deno.build.arch === "aarch64" ? "arm64" : "x64"}`;

/** The folder that holds `claude`. */
export const CLIENT_BIN = join(folder, "node_modules/@anthropic-ai", `claude-code-${platform}`);

Deno.mkdirSync(folder, { recursive: true });
await withLock(folder, async () => {
  if (statOf(join(folder, "installed"))) return;
  const args = [
    "install",
    "--prefix",
    folder,
    "--ignore-scripts",
    "--no-audit",
    `@anthropic-ai/claude-code@${TESTED_CLIENT}`,
  ];
  succeeded(await run("npm", args, { cwd: folder, env: Deno.env.toObject() }));
  Deno.writeTextFileSync(join(folder, "installed"), "");
}, 900);

/** Plays one turn's moves, or several turns. Only what the person would allow is permitted. */
export async function live(
  w,
  script,
  { cwd = ".", mode = "acceptEdits", args = [], ...options } = {},
) {
  const turns = script[0]?.prompt ? script : [{ prompt: "Go.", moves: script }];
  const transcript = await playLive(turns, {
    program: join(CLIENT_BIN, "claude"),
    cwd: w.path(cwd),
    home: w.home,
    variables: { PATH, TMPDIR: w.temp },
    args: ["--permission-mode", mode, ...args],
    ...options,
  });
  return {
    ...transcript,
    /** The call that a move became. */
    of(move) {
      const call = transcript.calls.find((each) => each.move === move);
      assert(call, `The client never made ${JSON.stringify(move.input)}`);
      return call;
    },
    failures: transcript.calls.filter((call) => call.failed).map((call) => call.result),
    heard: (who) =>
      transcript.told.filter((each) => each.who === who).map(({ text }) => text).join("\n"),
  };
}

/** The same dispatch, left to the client's default of running in the background. */
export function inBackground(move, ...meanwhile) {
  const { run_in_background: _, ...input } = move.input;
  return { ...move, input, meanwhile };
}

export const read = (file_path) => ({ tool: "Read", input: { file_path } });

/** Something that the person does, outside the client, just before a move. */
export const after = (action, move) => async () => {
  await action();
  return move;
};
