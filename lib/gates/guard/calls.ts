// Gives a ticket to each call of `vaultgate check` and `plan:ship` in a shell line. One rule allows
// every vaultgate command, so the person is asked here, once for the whole line.
import { Refusal } from "../../base/errors.ts";
import { realTarget } from "../../base/paths.ts";
import { escapeControls } from "../../base/text.ts";
import type { HookCall } from "../../claude/hook.ts";
import type { Reply } from "../../claude/reply.ts";
import type { ToolCall } from "../../claude/tools.ts";
import { issueTicket, type TicketRequest } from "../../workflow/tickets.ts";
import { type LineCommand, readLine, runsTask } from "./line.ts";

const MENTION = /(?<=vaultgate['"]?\s{1,9})['"]?(check|plan[: ]ship)['"]?/g;
const MAX_MENTIONS = 20;

function findCalls(line: string, cwd: string): LineCommand[] {
  return readLine(line, cwd).filter((each) =>
    !each.isNested && runsTask(each, /^(check|plan:ship)$/)
  );
}

/** The words after the task's name. */
function argumentsOf({ args }: LineCommand): string[] {
  return args.slice(args[0] === "plan" ? 2 : 1);
}

/** Adds the key to call number `index`. Each mention is tried, since some may be in strings. */
function addTicketKey(line: string, index: number, key: string): string | undefined {
  for (const found of line.matchAll(MENTION).take(MAX_MENTIONS)) {
    const end = found.index + found[0].length;
    const keyed = `${line.slice(0, end)} --ticket ${key}${line.slice(end)}`;
    const changed = findCalls(keyed, "/")[index];
    if (changed && argumentsOf(changed)[1] === key) return keyed;
  }
}

/** An invalid call gets no ticket, and reports its own error. */
async function requestTicket(
  { workspace, payload }: HookCall,
  command: LineCommand,
): Promise<TicketRequest | undefined> {
  const env = { ...workspace.env, cwd: realTarget(command.folder) };
  const { ticketFor } =
    await (command.args[0] === "check" ? import("./check.ts") : import("./ship.ts"));
  return ticketFor({ workspace: { ...workspace, env }, payload }, argumentsOf(command));
}

/** `asked` is a question that the line already needs. */
export async function gateCalls(
  call: HookCall,
  tool: ToolCall<"shell">,
  asked?: string,
): Promise<Reply> {
  // The rules are applied to every call first, so that a refused line gets no tickets.
  const calls = findCalls(tool.command, call.payload.cwd);
  const requests = await Promise.all(calls.map((each) => requestTicket(call, each)));
  const questions = new Set(asked ? [asked] : []);
  let command = tool.command;
  for (const [index, request] of requests.entries()) {
    if (!request) continue;
    const { task, question, ...ticket } = request;
    const key = await issueTicket(call.workspace, task, { ...ticket, line: tool.command });
    if (!key) continue;
    const keyed = addTicketKey(command, index, key);
    if (!keyed) {
      throw new Refusal(
        `Run \`vaultgate ${task}\` as a shell command of its own, spelled just so.`,
      );
    }
    command = keyed;
    for (const line of question) questions.add(escapeControls(line));
  }
  if (!questions.size) return {};
  return { ask: [...questions].join("\n"), input: { ...tool.input, command } };
}
