// What the hooks saw of a step's work, and whether that lets an approval stand.
import { below, isWithin } from "../base/paths.ts";
import { findSecrets } from "../base/secrets.ts";
import { timestamp } from "../base/text.ts";
import { type CheckResult, type Report, type Trees, worktreeIn } from "../plans/ledger.ts";
import type { Plan } from "../plans/plan.ts";
import type { PlanState, StepState } from "../plans/state.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { uncovered } from "./coverage.ts";
import { changedByNobodyElse } from "./other_plans.ts";
import { outsideWritesText, remainingOutsideWrites } from "./outside_writes.ts";
import { sitesIn, sitesOf, snapshotAll, withNewRepos } from "./sites.ts";

const RESULTS: Record<CheckResult, string> = {
  passed: "was seen to pass on this code",
  failed: "FAILED when the executor last ran it",
  stale: "passed, but the code was changed after that",
  missing: "was never seen to pass: no executor ran it, or its failure was hidden",
};

export type Check = NonNullable<Report["check"]>;

/** The code that an executor leaves, and how its check stands on that. */
export interface Outcome {
  trees: Trees;
  check?: Check;
}

export function checkText({ command, result, where }: Check): string {
  return `The check \`${command}\` ${RESULTS[result]}${where ? `, in ${where}` : ""}.`;
}

/** Whether the step's repos are as they were in `then`, apart from pulls and other plans' work. */
async function isSameCode(
  workspace: Workspace,
  plan: Plan,
  repos: string[],
  then: Trees,
  now: Trees,
  at: string,
): Promise<boolean> {
  const roots = Object.keys(now).flatMap((key) => worktreeIn(key) ?? []);
  for (const site of sitesIn(workspace, plan.ledger, repos, roots).filter(({ key }) => now[key])) {
    const { key } = site;
    if (!then[key]) return false;
    const { edits } = await changedByNobodyElse(
      workspace,
      plan.id,
      site,
      { ...then[key], at },
      now[key],
    );
    if (edits.length) return false;
  }
  return true;
}

/** What was seen of an executor while it worked. */
export interface Observed {
  /** Its step's repos and check, and when it started. */
  repos: string[];
  check?: string;
  at: number;
  /** For each folder that it ran the check in, how that last went and on what code. */
  checked: Record<string, { result: CheckResult; trees: Trees }>;
  /** The linked worktrees that it edited in. */
  worktrees: string[];
}

export async function outcomeOf(workspace: Workspace, run: Observed, plan: Plan): Promise<Outcome> {
  const sites = sitesOf(withNewRepos(workspace, plan), plan.ledger, run.worktrees);
  const trees = await snapshotAll(workspace, sites, run.repos);
  if (!run.check) return { trees };
  const outcome = (result: CheckResult, folder?: string): Outcome => ({
    trees,
    check: {
      command: run.check!,
      result,
      where: folder && (below(workspace.root!, folder) ?? folder) || undefined,
    },
  });
  // Work in a worktree is not tested by a run in the repo's other checkout.
  const moved = sites.filter(({ checkout }) => run.worktrees.includes(checkout.root));
  const tries = Object.entries(run.checked).filter(([folder]) =>
    moved.some(({ path }) => isWithin(path, folder)) ||
    !sites.some(({ repo, path }) =>
      isWithin(path, folder) && moved.some((each) => each.repo === repo)
    )
  );
  // A failure at a repo's top stands until it passes there. One elsewhere may be a wrong folder.
  const failure = tries.find(([folder, { result }]) =>
    result === "failed" && [...sites, ...workspace.repos].some(({ path }) => path === folder)
  );
  const [folder, last] = failure ?? tries.at(-1) ?? [];
  if (last?.result !== "passed") return outcome(last?.result ?? "missing", folder);
  // With the heads made equal, a pull after the check counts as a change.
  const then = Object.fromEntries(
    Object.entries(last.trees).map(([key, { tree }]) => [key, { tree, head: trees[key]?.head }]),
  );
  const since = timestamp(new Date(run.at));
  const same = await isSameCode(workspace, plan, run.repos, then, trees, since);
  return outcome(same ? "passed" : "stale", folder);
}

/** How the step's check stands for the code in `now`. `undefined` if the step has none. */
export async function checkResultFor(
  workspace: Workspace,
  plan: Plan,
  { step, reviews }: StepState,
  now: Trees,
): Promise<Check | undefined> {
  if (!step.check) return;
  const report = plan.ledger.filter((entry) => entry.kind === "report").findLast(({ note }) =>
    note === step.key
  );
  // The ledger has the command with any credential masked.
  const command = findSecrets(step.check).text;
  if (report?.check?.command !== command) {
    return reviews.approval?.by === "person" ? undefined : { command, result: "missing" };
  }
  const holds = report.check.result !== "passed" ||
    await isSameCode(workspace, plan, step.repos, report.trees ?? {}, now, report.at);
  return holds ? report.check : { ...report.check, result: "stale" };
}

/** Why a reviewer's approval of the code in `trees` cannot open the gate, a sentence each. */
export async function objections(
  workspace: Workspace,
  { plan }: PlanState,
  target: StepState,
  trees: Trees,
): Promise<string[]> {
  const { step, reviews } = target;
  const check = await checkResultFor(workspace, plan, target, trees);
  // A note that is looked at again has had its check, if only approved work has followed.
  const holds = !check || check.result === "passed" ||
    (check.result === "stale" && reviews.approval &&
      !(await uncovered(workspace, plan, trees, { owedOnly: true })).some(({ site, edits }) =>
        edits.length && step.repos.includes(site.repo)
      ));
  const writes = await remainingOutsideWrites(workspace, plan, step.repos);
  const undo =
    "Undo that from the shell if the executor did it. Otherwise ask the user to accept it.";
  return [
    ...holds ? [] : [`${checkText(check)} The executor must run it after its last edit.`],
    ...writes.length ? [`${outsideWritesText(writes)} ${undo}`] : [],
  ];
}
