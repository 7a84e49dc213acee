// What plans cost by plan, step and role, beside the rejections that the money bought.
import { tableText } from "../base/text.ts";
import type { Tokens } from "../claude/usage.ts";
import { costText, sumCosts } from "../ledger/cost.ts";
import type { Ended, Planned, Report, Review } from "../ledger/events.ts";
import { MASTER } from "../plans/notes/files.ts";
import type { Plan } from "../plans/state/plan.ts";

interface Sum extends Tokens {
  seconds: number;
  usd?: number;
  rejections: number;
}

interface ByRole extends Sum {
  roles: ({ role: string } & Sum)[];
}

export interface Spending extends ByRole {
  /** The plan review and the final review are listed among the steps. */
  plans: ({ id: string; steps: ({ id: string } & Sum)[] } & ByRole)[];
}

/** The end of a run, with the role of its agent. */
type RunEnd = (Report | Review | Ended | Planned) & { note: string; role: string };

function runEnds({ history }: Plan): RunEnd[] {
  const roles = new Map(history.dispatches.map(({ run, role }) => [run, role]));
  // A second opinion is not dispatched, so its role is its type.
  return history.costs.map((end) =>
    end.kind === "planned"
      ? { ...end, note: MASTER, role: "planner" }
      : { ...end, role: roles.get(end.run) ?? ("type" in end ? end.type : "unknown") }
  );
}

function sumOf(ends: RunEnd[]): Sum {
  const { tokens, ...rest } = sumCosts(ends);
  const rejections =
    ends.filter((end) => end.kind === "review" && end.verdict === "changes").length;
  return { ...tokens, ...rest, rejections };
}

function byRole(ends: RunEnd[]): ByRole {
  const groups = Map.groupBy(ends, ({ role }) => role);
  return { ...sumOf(ends), roles: [...groups].map(([role, own]) => ({ role, ...sumOf(own) })) };
}

function spendingOfPlan(plan: Plan): Spending["plans"][number] {
  const ends = runEnds(plan);
  const groups = Map.groupBy(ends, ({ note }) => note);
  const steps = [...groups].map(([id, own]) => ({ id, ...sumOf(own) }));
  return { id: plan.id, ...byRole(ends), steps };
}

export function spendingOf(plans: Plan[]): Spending {
  return { ...byRole(plans.flatMap(runEnds)), plans: plans.map(spendingOfPlan) };
}

/** A table, unless no cost was recorded. One plan is shown step by step. */
export function spendingText(all: Spending): string[] {
  const row = (
    name: string,
    sum: Sum,
  ): string[] => [name, String(sum.rejections), costText({ ...sum, tokens: sum })];
  if (!costText({ ...all, tokens: all })) return [];
  const parts = all.plans.length === 1 ? all.plans[0].steps : all.plans;
  return [tableText([
    ["Spent on", "Rejections", "Cost"],
    ...parts.map((each) => row(each.id, each)),
    ...all.roles.map((each) =>
      row(`every ${each.role === "second" ? "second opinion" : each.role}`, each)
    ),
    row("all", all),
  ])];
}
