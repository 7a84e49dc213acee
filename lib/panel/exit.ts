// The gate on ExitPlanMode.
import { asText, type Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { changeSession, readSession } from "../plans/session.ts";
import { despiteAsync, Refusal } from "../vault/failure.ts";
import { absolute } from "../vault/paths.ts";
import { readText } from "../vault/read.ts";
import type { Workspace } from "../vault/workspace.ts";
import { GATE, panelAdvice } from "./advice.ts";
import { cleanReviews } from "./cleanup.ts";
import { consult } from "./consult.ts";
import { type PlanFile, planFile, planHash, plansHolding } from "./plan_file.ts";
import { roundFolders } from "./review_files.ts";

async function proposedPlan(
  workspace: Workspace,
  { tool_input, cwd, session_id }: Payload,
): Promise<PlanFile> {
  const [named, shown] = [asText(tool_input.planFilePath), asText(tool_input.plan)];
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
  const own = readSession(workspace, session_id).planFile;
  const plan = copies.find((each) => each.path === own) ??
    copies.find(({ slug }) => roundFolders(workspace, slug).length) ?? copies[0];
  if (plan) return plan;
  throw new Refusal(
    "No plan file holds this plan, so no review can be tied to it. Write it to your plan file, and call ExitPlanMode again.",
  );
}

export async function gateExit(workspace: Workspace, payload: Payload): Promise<Reply> {
  const { config, env } = workspace;
  if (!config.panel.reviews) return {};
  const plan = await proposedPlan(workspace, payload);
  await changeSession(workspace, payload.session_id, (session) => session.planFile = plan.path);
  const [standing, counted] = await consult(
    workspace,
    plan,
    (standing, { rounds }) => [standing, rounds.length] as const,
  );
  await despiteAsync(env, "Cannot clean up old reviews.", () => cleanReviews(workspace, plan.slug));
  if (standing.is === "passed" || standing.is === "waived") return {};
  const byHand = roundFolders(workspace, plan.slug).length > counted
    ? "Review files that no critic's hook saved do not count. "
    : "";
  return { refuse: GATE + byHand + panelAdvice(standing, plan, config.panel.reviews) };
}
