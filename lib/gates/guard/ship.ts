// A call of `vaultgate plan:ship`, which always needs the person's consent.
import { Refusal, unlessFailed } from "../../base/errors.ts";
import type { HookCall } from "../../claude/hook.ts";
import { parseArguments } from "../../cli/arguments.ts";
import { loadState } from "../../plans/store/load.ts";
import { describeDoubtfulFiles } from "../../shipping/consent.ts";
import { refuseUnlessApproved } from "../../shipping/readiness.ts";
import { planToShip, SHIP_FLAGS } from "../../shipping/request.ts";
import { roleOf } from "../../workflow/runs/roles.ts";
import type { TicketRequest } from "../../workflow/tickets.ts";

export async function ticketFor(
  { workspace, payload }: HookCall,
  words: string[],
): Promise<TicketRequest | undefined> {
  const { args, flags } = parseArguments(words, { ...SHIP_FLAGS, json: "switch", help: "switch" });
  if (flags["dry-run"] || flags.help) return;
  if (roleOf(payload.agent)) {
    throw new Refusal(
      "Only the orchestrator ships, when the user asks. Finish your own work and report back.",
    );
  }
  const plan = await unlessFailed(() => planToShip(workspace, args[0]));
  if (!plan) return;
  // The person is not asked about what would be refused anyway.
  const state = await loadState(workspace, plan);
  refuseUnlessApproved(state);
  const [second] = workspace.config.review.second;
  const opinion = second ? `asks ${second} for a second opinion, ` : "";
  const question = [
    `vaultgate: this ${opinion}commits and pushes the work of ${plan}, and opens its pull requests.`,
    ...await describeDoubtfulFiles(workspace, state.plan),
  ];
  return { task: "plan:ship", plan, commands: [], asked: ["plan:ship"], question };
}
