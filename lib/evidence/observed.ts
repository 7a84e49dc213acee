// What the hooks saw of a step's work, and whether that lets an approval stand.
import { type CheckResult, type Trees, worktreeIn } from "../plans/ledger.ts";
import type { Plan } from "../plans/plan.ts";
import type { PlanState, StepState } from "../plans/state.ts";
import { findSecrets } from "../vault/secrets.ts";
import type { Workspace } from "../vault/workspace.ts";
import { compare } from "./compare.ts";
import { sitesOf } from "./sites.ts";
import { remainingStrays, strayText } from "./strays.ts";

const RESULTS: Record<CheckResult, string> = {
  passed: "was seen to pass on this code",
  failed: "FAILED when the executor last ran it",
  stale: "passed, but the code was changed after that",
  missing: "was never seen to pass: no executor ran it, or its failure was hidden",
};

export function checkText(command: string, result: CheckResult): string {
  return `The check \`${command}\` ${RESULTS[result]}.`;
}

/** Whether the step's repos are as they were in `then`, apart from pulls and other plans' work. */
export async function isSameCode(
  workspace: Workspace,
  plan: Plan,
  repos: string[],
  then: Trees,
  now: Trees,
  at: string,
): Promise<boolean> {
  const roots = Object.keys(now).flatMap((key) => worktreeIn(key) ?? []);
  for (
    const site of sitesOf(workspace, plan.ledger, roots).filter(({ key, repo }) =>
      repos.includes(repo) && now[key]
    )
  ) {
    if (!then[site.key]) return false;
    if (
      (await compare(workspace, plan, site, [{ ...then[site.key], at }, now[site.key]], true))
        .changes.length
    ) return false;
  }
  return true;
}

/** How the step's check stands for the code in `now`. `undefined` if the step has none. */
export async function checkStanding(
  workspace: Workspace,
  plan: Plan,
  { step, standing }: StepState,
  now: Trees,
): Promise<CheckResult | undefined> {
  if (!step.check) return;
  const report = plan.ledger.filter((entry) => entry.kind === "report").findLast(({ note }) =>
    note === step.key
  );
  // The ledger has the command with any credential masked.
  if (report?.check?.command !== findSecrets(step.check).text) {
    return standing.approval?.by === "person" ? undefined : "missing";
  }
  if (report.check.result !== "passed") return report.check.result;
  return await isSameCode(workspace, plan, step.repos, report.trees ?? {}, now, report.at)
    ? "passed"
    : "stale";
}

/** Why a reviewer's approval of the code in `trees` cannot open the gate, a sentence each. */
export async function objections(
  workspace: Workspace,
  { plan }: PlanState,
  target: StepState,
  trees: Trees,
): Promise<string[]> {
  const { step, standing } = target;
  const check = await checkStanding(workspace, plan, target, trees);
  // A step that is only looked at again, after an approval, has had its check.
  const holds = !check || check === "passed" || (check === "stale" && standing.approval);
  const strays = await remainingStrays(workspace, plan, step.repos);
  return [
    ...holds
      ? []
      : [`${checkText(step.check!, check)} The executor must run it after its last edit.`],
    ...strays.length
      ? [`${strayText(strays)} Undo that from the shell, or have the user accept it.`]
      : [],
  ];
}
