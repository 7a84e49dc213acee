// A call of `vaultgate check`. The client never sees the commands that it runs, so the person's
// rules for those are applied here.
import { Refusal, unlessFailed } from "../../base/errors.ts";
import type { HookCall } from "../../claude/hook.ts";
import { isAllowed, permissionRules, ruleAgainst } from "../../claude/permissions.ts";
import { parseArguments } from "../../cli/arguments.ts";
import { hasConsent } from "../../workflow/checks/consent.ts";
import { CHECK_FLAGS, requestedChecks } from "../../workflow/checks/request.ts";
import type { TicketRequest } from "../../workflow/tickets.ts";

const LEAD =
  "vaultgate: this runs a check that an agent wrote. Yes allows it for the rest of the plan:";

export async function ticketFor(
  { workspace, payload }: HookCall,
  words: string[],
): Promise<TicketRequest | undefined> {
  const request = await unlessFailed(() => {
    const { args, flags } = parseArguments(words, { ...CHECK_FLAGS, json: "switch" });
    return requestedChecks(workspace, args[0], flags.step);
  });
  if (!request) return;
  const plan = request.plan.id;
  const commands = request.checks.map(({ command }) => command);
  const { allow, ask, deny } = permissionRules(workspace.root!, workspace.env);
  const configured = Object.values(workspace.config.checks).map((command) => command.trim());
  const asked = commands.filter((command) => {
    const denial = ruleAgainst(deny, command);
    if (denial) {
      throw new Refusal(
        `Cannot run the check \`${command}\`: the user's rule ${denial} denies it. The step needs ` +
          'another "Check:", or the user can run `vaultgate check` in their own terminal.',
      );
    }
    if (configured.includes(command)) return false;
    if (ruleAgainst(ask, command)) return true;
    return payload.mode !== "bypassPermissions" && !isAllowed(allow, command) &&
      !hasConsent(workspace, plan, command);
  });
  return { task: "check", plan, commands, asked, question: [LEAD, ...asked] };
}
