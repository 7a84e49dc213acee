// A shell line that calls `vaultgate plan:ship`. One rule allows every vaultgate command, so the
// person is asked here.
import { Refusal, unlessFailed } from "../../base/errors.ts";
import { escapeControls } from "../../base/text.ts";
import type { Payload } from "../../claude/payload.ts";
import type { Reply } from "../../claude/reply.ts";
import type { ToolCall } from "../../claude/tools.ts";
import { parseArguments } from "../../cli/arguments.ts";
import { loadState } from "../../plans/store/load.ts";
import { roleOf } from "../../workflow/runs/roles.ts";
import { refuseUnlessApproved } from "../../shipping/readiness.ts";
import { planToShip, SHIP_FLAGS } from "../../shipping/request.ts";
import { issueTicket } from "../../workflow/tickets.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { addTicketKey, findCalls, workspaceAt } from "./calls.ts";

const TASK = "plan:ship";

export async function gateShip(
  tool: ToolCall<"shell">,
  payload: Payload,
  open: () => Workspace,
): Promise<Reply> {
  let command = tool.command;
  const plans: string[] = [];
  for (const [index, call] of findCalls(TASK, tool.command).entries()) {
    const kinds = { ...SHIP_FLAGS, json: "switch", help: "switch" } as const;
    const { args, flags } = parseArguments(call.args, kinds);
    if (flags["dry-run"] || flags.help) continue;
    if (roleOf(payload.agent)) {
      throw new Refusal(
        "Only the orchestrator ships, when the user asks. Finish your own work and report back.",
      );
    }
    const workspace = open();
    // If no plan can be chosen, the call gets no ticket and reports its own error.
    const plan = await unlessFailed(() => planToShip(workspaceAt(workspace, call), args[0]));
    if (!plan) continue;
    // The person is not asked about what would be refused anyway.
    refuseUnlessApproved(await loadState(workspace, plan));
    const ticket = { plan, commands: [], asked: [TASK], line: tool.command };
    const key = await issueTicket(workspace, TASK, ticket);
    command = addTicketKey(TASK, command, index, key!);
    plans.push(plan);
  }
  if (!plans.length) return {};
  const [second] = open().config.review.second;
  const opinion = second ? `asks ${second} for a second opinion, ` : "";
  const ask = `vaultgate: this ${opinion}commits and pushes the work of ${plans.join(", ")}, ` +
    "and opens its pull requests.";
  return { ask: escapeControls(ask), input: { ...tool.input, command } };
}
