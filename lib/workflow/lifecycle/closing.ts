// Closing a plan: only when every step is approved, and every change is covered.
import { Refusal, warnOnFailure } from "../../base/errors.ts";
import { isWithin } from "../../base/paths.ts";
import { inline, timestamp } from "../../base/text.ts";
import { sessionsOf } from "../../evidence/checkouts/checkouts.ts";
import { changeEditLog, readEditLog } from "../../evidence/checkouts/edit_log.ts";
import { planCheckouts, withDirtyFiles } from "../../evidence/checkouts/snapshots.ts";
import type { Comparison } from "../../evidence/coverage/compare.ts";
import {
  adviseOnPending,
  describePending,
  findPendingChanges,
} from "../../evidence/coverage/pending.ts";
import { freeSnapshots } from "../../evidence/coverage/reclaim.ts";
import { describeUnreviewed } from "../../evidence/coverage/summary.ts";
import { watchRepos } from "../../evidence/coverage/watch.ts";
import { costText, sumCosts } from "../../ledger/cost.ts";
import { listFollowUps } from "../../ledger/history.ts";
import { quote } from "../../markdown/sections.ts";
import { listPending, nextAction } from "../../plans/state/advice.ts";
import { type Plan, planRepos } from "../../plans/state/plan.ts";
import { isOpen, type PlanState } from "../../plans/state/state.ts";
import { listExceptions, reposTouched } from "../../plans/state/summary.ts";
import { adoptionAdvice } from "../../plans/state/unverified.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { changePlan } from "../recording/change_plan.ts";
import { addToTaskLists } from "../recording/follow_ups.ts";

function explainPending(state: PlanState, comparisons: Comparison[]): string | undefined {
  const text = describePending(comparisons);
  return text && `${text} ${adviseOnPending(state)}`;
}

/** Names the changes that nothing covers, once all steps are done. */
export async function describeUnreviewedCode(
  workspace: Workspace,
  state: PlanState,
): Promise<string | undefined> {
  if (state.met && isOpen(state)) {
    return explainPending(state, (await findPendingChanges(workspace, state)).comparisons);
  }
}

/** Marks the edits in a closed plan's repos, so that no later plan reviews them again. */
async function settleEdits(workspace: Workspace, plan: Plan): Promise<void> {
  // No later plan works in this one's worktrees.
  if (plan.history.worktrees) return;
  const checkouts = planCheckouts(workspace, plan);
  for (const session of sessionsOf(workspace, plan)) {
    const paths = Object.keys(readEditLog(workspace, session)).filter((path) =>
      checkouts.some((checkout) => isWithin(checkout.path, path))
    );
    if (paths.length) {
      await changeEditLog(workspace, session, (log) => paths.forEach((path) => log[path] = null));
    }
  }
}

/** Frees what an ended plan no longer needs. The plan has ended even if this fails. */
export async function tidyUp(workspace: Workspace, { plan, phase }: PlanState): Promise<void> {
  await warnOnFailure(workspace.env, "Cannot tidy the working state.", async () => {
    const { session } = workspace.env;
    await freeSnapshots(workspace, plan);
    if (phase !== "done") return;
    await settleEdits(workspace, plan);
    if (session) await watchRepos(workspace, session, { closed: planRepos(plan) });
  });
}

export function followUpSection({ plan }: PlanState): string[] {
  const items = listFollowUps(plan.history).map((text) => `- ${inline(text)}`);
  return items.length ? ["Follow-ups:", items.join("\n")] : [];
}

/** Closes a plan, or throws a `Refusal`. `facts` say what was left undone or unreviewed. */
export async function closePlan(
  workspace: Workspace,
  id: string,
  summary: string,
): Promise<{ state: PlanState; facts: string[] }> {
  let facts: string[] = [];
  const state = await changePlan(workspace, id, async (state) => {
    // A quick plan closes itself when it is approved, so closing it again is not an error.
    if (state.quick && state.phase === "done") return {};
    if (!isOpen(state)) throw new Refusal(`Cannot close ${id}: it is already ${state.phase}.`);
    if (!state.met) {
      const next = adoptionAdvice(state.plan) ?? nextAction(state);
      const cause = listPending(state).join("; ") || "a running agent's report";
      throw new Refusal(`Cannot close ${id}. Still owed: ${cause}. ${next}`);
    }
    const { trees, comparisons } = await findPendingChanges(workspace, state);
    const problem = explainPending(state, comparisons);
    if (problem) throw new Refusal(`Cannot close ${id}. ${problem}`);
    facts = listExceptions(state);
    if (comparisons.length) {
      facts.push(...await describeUnreviewed(workspace, state.plan, comparisons, trees));
    }
    const cost = costText(sumCosts(state.plan.history.costs));
    const body = [
      quote(summary),
      `Repos touched: ${reposTouched(state).join(", ") || "none"}`,
      ...facts,
      ...followUpSection(state),
      ...cost ? [`Cost: ${cost}.`] : [],
      `Closed: ${timestamp(workspace.env.now())}`,
    ].join("\n\n");
    const heading = state.plan.history.entries.some(({ kind }) => kind === "closed")
      ? "Summary after more work"
      : "Summary";
    return {
      sections: [{ note: state.plan.master, heading, body }],
      events: [{
        kind: "closed",
        trees: await withDirtyFiles(workspace, comparisons.map(({ checkout }) => checkout), trees),
      }],
    };
  });
  await tidyUp(workspace, state);
  await addToTaskLists(workspace, state.plan, state.plan.history.reviews);
  return { state, facts };
}
