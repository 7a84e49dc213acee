// Applies the user's override to the gated plan or the plan-mode panel that it is about.
import { Refusal } from "../../base/errors.ts";
import { OVERRIDE_VERBS } from "../../ledger/events.ts";
import { statusJson } from "../../views/status.ts";
import { overridePlan, type OverrideRequest } from "../../workflow/lifecycle/override.ts";
import { pausePlan } from "../../workflow/lifecycle/pause.ts";
import type { Workspace } from "../../workspace/workspace.ts";

const VERBS = [...OVERRIDE_VERBS, "waive"] as const;

export const OVERRIDE_USAGE = `${VERBS.join("|")} [PLAN] [--step N] --reason TEXT`;

export type TypedOverride = Omit<OverrideRequest, "verb" | "reason"> & {
  verb: string;
  reason?: string;
};

export async function applyOverride(
  workspace: Workspace,
  { verb: typed, plan, step, reason }: TypedOverride,
): Promise<{ text: string; json: unknown }> {
  const verb = VERBS.find((each) => each === typed);
  if (!verb) throw new Refusal(`Unknown ruling "${typed}". Give: ${OVERRIDE_USAGE}`);
  if (!reason?.trim()) throw new Refusal(`Cannot ${verb} without a reason. Add --reason TEXT.`);
  if (verb === "waive" && step !== undefined) {
    throw new Refusal(
      "Cannot waive one step: it applies to a plan-mode plan. Use skip or approve.",
    );
  }
  if (verb === "waive" || (verb === "retry" && step === undefined)) {
    const { isCapped, namedPlanFile, overridePanel } = await import("../../panel/overrides.ts");
    const file = verb === "retry" && namedPlanFile(workspace, plan);
    if (verb === "waive" || (file && (plan !== undefined || await isCapped(workspace, file)))) {
      const text = await overridePanel(workspace, verb, plan, reason);
      return { text, json: { verb, message: text } };
    }
  }
  if (verb === "pause") {
    const { id, state, message } = await pausePlan(workspace, { plan, step, reason });
    return { text: message, json: state ? statusJson(state) : { id, message } };
  }
  const { state, message } = await overridePlan(workspace, { plan, step, verb, reason });
  return { text: message, json: statusJson(state) };
}
