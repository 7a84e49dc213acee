// Resuming and blocking a plan, and what it leaves undone.
import { Refusal } from "../vault/failure.ts";
import { quote } from "../vault/sections.ts";
import { timestamp } from "../vault/text.ts";
import type { Workspace } from "../vault/workspace.ts";
import type { Event, Trees } from "./ledger.ts";
import { workedRepos, worktreesOf } from "./plan.ts";
import { changePlan } from "./record.ts";
import { attachCaller } from "./session.ts";
import { isOpen, type PlanState } from "./state.ts";

/** The event that ends the plan's running agent, if it has one. A later report from it is not filed. */
export function endRunning({ running }: PlanState, why: string, trees?: Trees): Event[] {
  return running ? [{ kind: "ended", run: running.run, note: running.note, why, trees }] : [];
}

/** Attaches the caller, lifts a blocker, and takes the plan over from any other session's agent. */
export async function resumePlan(workspace: Workspace, id: string): Promise<PlanState> {
  const state = await changePlan(workspace, id, (state) => {
    if (!isOpen(state)) throw new Refusal(`Cannot resume ${id}: it is ${state.phase}.`);
    const foreign = state.running?.session !== workspace.env.session;
    const events = foreign ? endRunning(state, "the plan was resumed elsewhere") : [];
    return { events: state.blocker === undefined ? events : [...events, { kind: "resumed" }] };
  });
  await attachCaller(workspace, id);
  return state;
}

export function blockPlan(workspace: Workspace, id: string, reason: string): Promise<PlanState> {
  if (!reason.trim()) {
    throw new Refusal(`Cannot block ${id} without a reason. Give it as an argument.`);
  }
  return changePlan(workspace, id, (state) => {
    if (!isOpen(state)) throw new Refusal(`Cannot block ${id}: it is ${state.phase}.`);
    const step = state.master.approved ? state.left[0]?.step : undefined;
    const note = step?.exists && !step.problems.length ? step : state.plan.master;
    const body = `Recorded ${timestamp(workspace.env.now())}.\n\n${quote(reason)}`;
    return {
      sections: [{ note, heading: "Blocker", body }],
      events: [{ kind: "blocker", reason }],
    };
  });
}

/** The repos of every step that was approved, or that an executor worked on. */
export function reposTouched({ plan, steps }: PlanState): string[] {
  const approved = steps.filter(({ phase }) => phase === "approved").flatMap(({ step }) =>
    step.repos
  );
  return [...new Set([...approved, ...workedRepos(plan)])].sort();
}

/** What a finished plan left undone or unreviewed, a sentence each. */
export function exceptions({ plan, steps }: PlanState): string[] {
  const ids = (chosen: PlanState["steps"]): string[] => chosen.map(({ step }) => step.id);
  const lists: [string, string[]][] = [
    ["Dropped by a revision", plan.dropped],
    ["Written but never listed as a step", plan.strays.filter((name) => /^step/i.test(name))],
    ["Done in a worktree, which may need merging", worktreesOf(plan)],
    ["Skipped by the user", ids(steps.filter(({ phase }) => phase === "skipped"))],
    [
      "Approved by the user",
      ids(
        steps.filter(({ phase, standing }) =>
          phase === "approved" && standing.approval?.by === "person"
        ),
      ),
    ],
  ];
  return lists.filter(([, names]) => names.length)
    .map(([label, names]) => `${label}: ${names.join(", ")}.`);
}
