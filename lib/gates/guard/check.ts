// A shell line that calls `vaultgate check`. The client allows that by one rule and never sees the
// commands that it runs, so the person's rules for those are applied here.
import { Refusal, unlessFailed } from "../../base/errors.ts";
import { escapeControls } from "../../base/text.ts";
import type { Payload } from "../../claude/payload.ts";
import { isAllowed, permissionRules, ruleAgainst } from "../../claude/permissions.ts";
import type { Reply } from "../../claude/reply.ts";
import type { ToolCall } from "../../claude/tools.ts";
import { parseArguments } from "../../cli/arguments.ts";
import { hasConsent } from "../../workflow/checks/consent.ts";
import { CHECK_FLAGS, type CheckRequest, requestedChecks } from "../../workflow/checks/request.ts";
import { issueTicket } from "../../workflow/tickets.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { addTicketKey, type CommandCall, findCalls, workspaceAt } from "./calls.ts";

/** The checks that a call would run. An invalid call gets no ticket, and reports its own error. */
function requestOf(workspace: Workspace, call: CommandCall): Promise<CheckRequest | undefined> {
  return unlessFailed(async () => {
    const { args, flags } = parseArguments(call.args, { ...CHECK_FLAGS, json: "switch" });
    return await requestedChecks(workspaceAt(workspace, call), args[0], flags.step);
  });
}

/** The commands that the person must be asked about. One that a rule denies is refused. */
function listToConfirm(
  workspace: Workspace,
  { mode }: Payload,
  { plan, checks }: CheckRequest,
): string[] {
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

export async function gateCheck(
  tool: ToolCall<"shell">,
  payload: Payload,
  open: () => Workspace,
): Promise<Reply> {
  const calls = findCalls("check", tool.command);
  if (!calls.length) return {};
  const workspace = open();
  const requests = await Promise.all(calls.map((call) => requestOf(workspace, call)));
  // Apply the rules to every call first, so that a refused line gets no tickets.
  const asked = requests.map((request) =>
    request ? listToConfirm(workspace, payload, request) : []
  );
  let command = tool.command;
  for (const [index, request] of requests.entries()) {
    const key = request && await issueTicket(workspace, "check", {
      plan: request.plan.id,
      commands: request.checks.map((check) => check.command),
      asked: asked[index],
      line: tool.command,
    });
    if (key) command = addTicketKey("check", command, index, key);
  }
  if (command === tool.command) return {};
  const lead =
    "vaultgate: this runs a check that an agent wrote. Yes allows it for the rest of the plan:";
  const ask = [lead, ...new Set(asked.flat().map(escapeControls))].join("\n");
  return { ask, input: { ...tool.input, command } };
}
