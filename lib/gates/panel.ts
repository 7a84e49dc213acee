// The gate on ExitPlanMode.
import { Refusal, warnOnFailure } from "../base/errors.ts";
import { absolute } from "../base/paths.ts";
import { readText } from "../base/read.ts";
import type { HookCall } from "../claude/hook.ts";
import type { Reply } from "../claude/reply.ts";
import type { ToolCall } from "../claude/tools.ts";
import { GATE, panelAdvice } from "../panel/advice.ts";
import { cleanReviews } from "../panel/cleanup.ts";
import { type PlanFile, planFile, planHash, plansHolding } from "../panel/plan_file.ts";
import { roundFolders } from "../panel/review_files.ts";
import { changePanelSession, readPanelSession } from "../panel/session.ts";
import { withPanelState } from "../panel/with_state.ts";

async function findProposedPlan(
  { workspace, payload: { cwd, session } }: HookCall,
  { path: named, plan: shown }: ToolCall<"exit-plan-mode">,
): Promise<PlanFile> {
  const path = named && absolute(cwd, named, workspace.env.home);
  const text = path && (readText(path) ?? shown);
  if (text.trim()) {
    const plan = await planFile(path, text);
    if (!shown || await planHash(shown) === plan.hash) return plan;
    throw new Refusal(
      `The plan in the call is not the one in "${path}". Write it there, and call ExitPlanMode again.`,
    );
  }
  const copies = shown.trim() ? await plansHolding(workspace, shown) : [];
  const own = readPanelSession(workspace, session).planFile;
  const plan = copies.find((each) => each.path === own) ??
    copies.find(({ slug }) => roundFolders(workspace, slug).length) ?? copies[0];
  if (plan) return plan;
  throw new Refusal(
    "No plan file holds this plan, so no review can be tied to it. Write it to your plan file, and call ExitPlanMode again.",
  );
}

export async function panel(call: HookCall<"PreToolUse">): Promise<Reply> {
  const { workspace, payload } = call;
  const { config, env } = workspace;
  if (!config.panel.reviews || payload.tool.kind !== "exit-plan-mode") return {};
  const plan = await findProposedPlan(call, payload.tool);
  await changePanelSession(workspace, payload.session, (session) => session.planFile = plan.path);
  const { state, counted } = await withPanelState(workspace, plan, (state, panel) => {
    panel.proposed = { plan: plan.hash, session: payload.session };
    return { state, counted: panel.rounds.length };
  });
  const clean = (): Promise<void> => cleanReviews(workspace, plan.slug);
  await warnOnFailure(env, "Cannot clean up old reviews.", clean);
  if (state.is === "passed" || state.is === "waived") return {};
  const byHand = roundFolders(workspace, plan.slug).length > counted
    ? "Review files that no critic's hook saved do not count. "
    : "";
  return { refuse: GATE + byHand + panelAdvice(state, plan, config.panel.reviews) };
}
