// Prints one line for Claude Code's status bar. Only reads.
import { unlessFailed } from "../lib/base/errors.ts";
import { tryObject } from "../lib/base/json.ts";
import { MIB, readInput } from "../lib/base/read.ts";
import { command } from "../lib/cli/command.ts";
import { statusLine } from "../lib/views/status_line.ts";

await command({
  help: `statusline

Reads Claude Code's status JSON on stdin, and prints one line: the plan, its step
and round, and what needs you. "init --statusline" wires it in.`,
  args: [0, 0],
  flags: {},
}, async ({ env }) => {
  Error.stackTraceLimit = 0;
  const input = Deno.stdin.isTerminal() ? "" : unlessFailed(() => readInput(MIB));
  // The client hides the line of a command that fails, and with it that anything is wrong.
  const line = await statusLine(tryObject(input ?? "") ?? {}, env)
    .catch(() => 'vaultgate: cannot read the plans. Run "vaultgate doctor"');
  return { text: line, json: { line } };
});
