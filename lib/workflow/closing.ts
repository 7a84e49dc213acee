// Closing a plan: only when every step is approved, and the code is still what was approved.
import { Refusal } from "../base/errors.ts";
import { timestamp } from "../base/text.ts";
import { driftAdvice, driftOf, driftText } from "../evidence/drift.ts";
import { quote } from "../markdown/sections.ts";
import { nextAction, owed } from "../plans/advice.ts";
import { isOpen, type PlanState } from "../plans/state.ts";
import { exceptions, reposTouched } from "../plans/summary.ts";
import { adoptionAdvice } from "../plans/unverified.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { changePlan } from "./change_plan.ts";

/** Names the code that has changed since the last approval, once all steps are done. */
export async function unreviewedCode(
  workspace: Workspace,
  state: PlanState,
): Promise<string | undefined> {
  const files = state.met && isOpen(state) ? await driftOf(workspace, state) : [];
  return files.length ? `${driftText(files)} ${driftAdvice(state)}` : undefined;
}

export function closePlan(workspace: Workspace, id: string, summary: string): Promise<PlanState> {
  return changePlan(workspace, id, async (state) => {
    if (!isOpen(state)) throw new Refusal(`Cannot close ${id}: it is already ${state.phase}.`);
    if (!state.met) {
      const next = adoptionAdvice(state.plan) ?? nextAction(state);
      const cause = owed(state).join("; ") || "a running agent's report";
      throw new Refusal(`Cannot close ${id}. Still owed: ${cause}. ${next}`);
    }
    const unreviewed = await unreviewedCode(workspace, state);
    if (unreviewed) throw new Refusal(`Cannot close ${id}. ${unreviewed}`);
    const facts = [
      `Repos touched: ${reposTouched(state).join(", ") || "none"}`,
      ...exceptions(state),
      `Closed: ${timestamp(workspace.env.now())}`,
    ];
    const body = `${quote(summary)}\n\n${facts.join("\n\n")}`;
    return {
      sections: [{ note: state.plan.master, heading: "Summary", body }],
      events: [{ kind: "closed" }],
    };
  });
}
