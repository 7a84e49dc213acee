// A shell line that calls `vaultgate check`. The client allows that by one rule and never sees the
// commands that it runs, so the person's rules for those are applied here.
import { basename } from "@std/path/posix/basename";
import { Refusal, unlessFailed } from "../../base/errors.ts";
import { absolute, realTarget } from "../../base/paths.ts";
import type { Payload } from "../../claude/payload.ts";
import {
  isAllowed,
  permissionRules,
  programStarts,
  ruleAgainst,
} from "../../claude/permissions.ts";
import type { Reply } from "../../claude/reply.ts";
import { parseShell } from "../../claude/shell.ts";
import type { ToolCall } from "../../claude/tools.ts";
import { parseArguments } from "../../cli/arguments.ts";
import { hasConsent, issueTicket } from "../../workflow/check_consent.ts";
import { CHECK_FLAGS, type CheckRequest, requestedChecks } from "../../workflow/check_request.ts";
import type { Workspace } from "../../workspace/workspace.ts";

const MAX_MENTIONS = 20;

interface CheckCall {
  args: string[];
  /** The folders that the line changes to before the call. */
  moves: string[];
}

function checkCalls(line: string): CheckCall[] {
  const moves: string[] = [];
  return parseShell(line).flatMap(({ words }) => {
    if (words[0] === "cd") moves.push(words[1] ?? "~");
    const call = programStarts(words).find(([program, name]) =>
      basename(program) === "vaultgate" && name === "check"
    );
    return call ? [{ args: call.slice(2), moves: [...moves] }] : [];
  });
}

/** The line with the key given to its call number `index`. The word may also be in a string. */
function withKey(line: string, index: number, key: string): string {
  for (
    const found of [...line.matchAll(/(?<=vaultgate['"]?\s{1,9})['"]?check['"]?/g)].slice(
      0,
      MAX_MENTIONS,
    )
  ) {
    const end = found.index + found[0].length;
    const keyed = `${line.slice(0, end)} --ticket ${key}${line.slice(end)}`;
    if (checkCalls(keyed)[index]?.args[1] === key) return keyed;
  }
  throw new Refusal("Run `vaultgate check` as a shell command of its own, spelled just so.");
}

/** What a call would run. If that cannot be told it gets no ticket, and says why when it starts. */
function requestOf(workspace: Workspace, call: CheckCall): Promise<CheckRequest | undefined> {
  const { env } = workspace;
  return unlessFailed(async () => {
    const { args, flags } = parseArguments(call.args, { ...CHECK_FLAGS, json: "switch" });
    const cwd = realTarget(call.moves.reduce((from, to) => absolute(from, to, env.home), env.cwd));
    return await requestedChecks({ ...workspace, env: { ...env, cwd } }, args[0], flags.step);
  });
}

/** The commands that the person must be asked about. One that a rule denies is refused. */
function toAsk(workspace: Workspace, { mode }: Payload, { plan, checks }: CheckRequest): string[] {
  const { allow, ask, deny } = permissionRules(workspace.root!, workspace.env);
  const configured = Object.values(workspace.config.checks).map((command) => command.trim());
  return checks.map(({ command }) => command).filter((command) => {
    const denial = ruleAgainst(deny, command);
    if (denial) {
      throw new Refusal(
        `Cannot run the check \`${command}\`: the user's rule ${denial} denies it. The step needs ` +
          'another "Check:", or the user can run `vaultgate check` in their own terminal.',
      );
    }
    if (configured.includes(command)) return false;
    if (ruleAgainst(ask, command)) return true;
    return mode !== "bypassPermissions" && !isAllowed(allow, command) &&
      !hasConsent(workspace, plan.id, command);
  });
}

/** A control character could redraw the prompt, and hide what comes before it. */
function visible(command: string): string {
  return command.replace(
    /(?!\n)[\p{Cc}\p{Cf}]/gu,
    (found) => `\\u{${found.codePointAt(0)!.toString(16)}}`,
  );
}

export async function gateCheck(
  tool: ToolCall<"shell">,
  payload: Payload,
  open: () => Workspace,
): Promise<Reply> {
  const calls = checkCalls(tool.command);
  if (!calls.length) return {};
  const workspace = open();
  const requests = await Promise.all(calls.map((call) => requestOf(workspace, call)));
  // Any refusal comes before the first ticket.
  const asked = requests.map((request) => request ? toAsk(workspace, payload, request) : []);
  let command = tool.command;
  for (const [index, request] of requests.entries()) {
    const key = request && await issueTicket(workspace, {
      plan: request.plan.id,
      commands: request.checks.map((check) => check.command),
      asked: asked[index],
      line: tool.command,
    });
    if (key) command = withKey(command, index, key);
  }
  if (command === tool.command) return {};
  const lead =
    "vaultgate: this runs a check that an agent wrote. Yes allows it for the rest of the plan:";
  const ask = [lead, ...new Set(asked.flat().map(visible))].join("\n");
  return { ask, input: { ...tool.input, command } };
}
