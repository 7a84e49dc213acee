// Turns an approved plan into pull requests. Writes the vault and the working state, and runs git, gh
// and the second reviewer with the caller's whole environment.
import { Refusal } from "../lib/base/errors.ts";
import { command } from "../lib/cli/command.ts";
import { loadPlan } from "../lib/plans/store/load.ts";
import { describeDoubtfulFiles } from "../lib/shipping/consent.ts";
import { shipText } from "../lib/shipping/report.ts";
import { planToShip, SHIP_FLAGS } from "../lib/shipping/request.ts";
import { shipPlan } from "../lib/shipping/ship.ts";
import { redeemTicket } from "../lib/workflow/tickets.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `plan:ship [PLAN] [--draft] [--dry-run]

In each repo that the plan changed: leaves the trunk for the branch FEATURE/TASK, commits the plan's
files and no others, pushes, and opens a pull request on GitHub or GitLab. It needs an approving
final review, unless the reviewer of the plan's only step saw all that would ship.
It never forces or merges, and running it again finishes what a failure left.

--draft    Open the pull requests as drafts
--dry-run  Change nothing, and print each pull request's text`,
  args: [0, 1],
  flags: SHIP_FLAGS,
}, async ({ args, flags, env }) => {
  const workspace = findWorkspace(env);
  const id = await planToShip(workspace, args[0]);
  if (env.inClient && !flags["dry-run"]) {
    await redeemTicket(workspace, "plan:ship", id, [], flags.ticket);
  } else if (Deno.stdin.isTerminal() && !flags["dry-run"]) {
    const [doubt] = await describeDoubtfulFiles(workspace, await loadPlan(workspace, id));
    if (doubt && !confirm(`${doubt} Ship ${id}?`)) throw new Refusal("Nothing was shipped.");
  }
  const report = await shipPlan(workspace, id, { dryRun: flags["dry-run"], draft: flags.draft });
  const errors = report.repos.flatMap(({ error }) => error ?? []);
  if (errors.length) console.error(errors[0].split("\n")[0].replace(/:$/, "."));
  return { text: shipText(report), json: report, code: errors.length ? 1 : 0 };
});
