// After ExitPlanMode: saves the accepted plan, and says how to start the gated loop from it.
import { count } from "../base/text.ts";
import type { HookCall } from "../claude/hook.ts";
import type { Reply } from "../claude/reply.ts";
import { shellQuote } from "../claude/shell.ts";
import { handoverOf } from "../panel/handover.ts";
import { acceptPlan } from "../panel/mirror.ts";
import { planFile } from "../panel/plan_file.ts";
import { changePanelSession } from "../panel/session.ts";

export async function planAccepted(
  { workspace, payload }: HookCall<"PostToolUse">,
): Promise<Reply> {
  const { tool, session } = payload;
  if (tool.kind !== "exit-plan-mode" || !tool.plan.trim()) return {};
  const saved = await acceptPlan(workspace, await planFile(tool.path, tool.plan));
  await changePanelSession(workspace, session, (each) => each.planFile = undefined);
  const lead = saved ? `the accepted plan is saved as ${saved}. ` : "";
  const source = shellQuote(tool.path || saved || "FILE");
  const command = `vaultgate plan:new FEATURE/TASK --from ${source}`;
  const { warnings } = await handoverOf(workspace, tool.plan);
  const counted = count(warnings.length, "warning");
  const carried = warnings.length
    ? ` It carries over the panel's ${counted}, so do not edit the plan for that.`
    : "";
  return {
    context:
      `vaultgate: ${lead}Unless it is a single small change, start the gated loop from it: ` +
      `\`${command}\`. Add --step flags if its steps are not the units to review.${carried}`,
  };
}
