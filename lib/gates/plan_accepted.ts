// After ExitPlanMode: saves the accepted plan, and says how to start the gated loop from it.
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { shellQuote } from "../claude/shell.ts";
import { acceptPlan } from "../panel/mirror.ts";
import { planFile } from "../panel/plan_file.ts";
import { changePanelSession } from "../panel/session.ts";
import type { Workspace } from "../workspace/workspace.ts";

export async function planAccepted(
  { tool, session }: Payload<"PostToolUse">,
  open: () => Workspace,
): Promise<Reply> {
  const workspace = open();
  if (tool.kind !== "exit-plan-mode" || !tool.plan.trim()) return {};
  const saved = await acceptPlan(workspace, await planFile(tool.path, tool.plan));
  await changePanelSession(workspace, session, (each) => each.planFile = undefined);
  const lead = saved ? `the accepted plan is saved as ${saved}. ` : "";
  const source = shellQuote(tool.path || saved || "FILE");
  const command = `vaultgate plan:new FEATURE/TASK --from ${source}`;
  return {
    context:
      `vaultgate: ${lead}Unless it is a single small change, start the gated loop from it: ` +
      `\`${command}\`. Add --step flags if its numbered steps are not the units to review.`,
  };
}
