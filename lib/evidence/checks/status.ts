// Works out whether each required check has passed on given code.
import { findSecrets } from "../../base/secrets.ts";
import { timestamp } from "../../base/text.ts";
import type { CheckResult, Trees } from "../../ledger/events.ts";
import { type DatedSnapshot, worktreesIn } from "../../ledger/history.ts";
import { type Plan, planForStep, type Step } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Checkout } from "../checkouts/checkouts.ts";
import { type CheckRun, readCheckRuns, readFolderToken } from "./results.ts";
import { type CheckTarget, listCheckTargets, targetsWithWork } from "./targets.ts";
import { type WantedCheck, wantedChecks } from "./wanted.ts";

export interface CheckStatus {
  check: WantedCheck;
  target: CheckTarget;
  result: CheckResult;
  /** The run that gives the result. */
  run?: CheckRun;
  /** Why it need not pass. */
  excuse?: string;
}

/** The code that is asked about: a step's or, without one, the whole plan's. */
export interface CheckScope {
  workspace: Workspace;
  plan: Plan;
  step?: Step;
  trees: Trees;
}

/** Whether the checkout's code is as it was at `start`, apart from pulls and other plans' work. */
export async function isSameCode(
  { workspace, plan, trees }: CheckScope,
  checkout: Checkout,
  start: DatedSnapshot,
): Promise<boolean> {
  const now = trees[checkout.key];
  if (!now) return false;
  const { compareWithOtherPlans } = await import("../coverage/compare.ts");
  const { edits } = await compareWithOtherPlans(workspace, checkout, { start, now, own: plan.id });
  return edits.length === 0;
}

/** The passing runs that the ledger records. Another machine has no other record of them. */
function listLedgerPasses(plan: Plan, command: string, target: CheckTarget): CheckRun[] {
  const { repo, path, checkout } = target;
  // The ledger has the command with any credential masked. It also hides the values of variables, so
  // a check that sets one matches no entry, and runs again: its value may have changed.
  const { text } = findSecrets(command);
  const users = plan.steps.filter((step) => step.check === command && step.repos.includes(repo));
  return plan.history.ends.flatMap((entry) => {
    if (entry.kind === "ended") return [];
    const { at, note: step, trees } = entry;
    const results = entry.kind === "review"
      ? entry.checks?.filter((each) => each.repo === repo)
      : users.filter(({ key }) => key === step).map(() => entry.check);
    if (!results?.some((each) => each?.command === text && each.result === "passed")) return [];
    const on = checkout && trees?.[checkout.key] ? [trees[checkout.key]] : [];
    return [{ plan: plan.id, step, command, folder: path, place: path, passed: true, on, at }];
  });
}

function lastRunOn(runs: CheckRun[], tree?: string): CheckRun | undefined {
  return runs.findLast(({ on }) => on.some((each) => each.tree === tree));
}

/** Whether a check was seen to fail on the plan's base, and has not passed since. */
function failsOnBase({ id, history }: Plan, target: CheckTarget, runs: CheckRun[]): boolean {
  // A step's own worktrees may start later than the plan does.
  const base: Trees = Object.assign(
    {},
    history.start,
    ...history.choices.map(({ trees }) => trees),
  );
  const start = base[target.checkout?.key ?? target.repo] ?? base[target.repo];
  return lastRunOn(runs, start?.tree)?.passed === false &&
    !runs.some((run) => run.passed && run.plan === id);
}

async function findCheckStatus(
  scope: CheckScope,
  check: WantedCheck,
  target: CheckTarget,
): Promise<CheckStatus> {
  const { workspace, plan, step, trees } = scope;
  const { repo, path, checkout } = target;
  // A repo's default check tests less when it runs in a subfolder, so such a run does not count.
  const seen = readCheckRuns(workspace, repo).filter((run) =>
    run.command === check.command && (check.own || run.folder === run.place)
  );
  const fromLedger = listLedgerPasses(plan, check.command, target);
  const all = [...fromLedger, ...seen];
  const status: CheckStatus = { check, target, result: "missing" };
  if (check.superseded) status.excuse = "A later step has another check";
  if (!check.own && failsOnBase(plan, target, all)) {
    status.excuse = "It already failed before this plan's work";
  }
  const isOurs = (run: CheckRun): boolean => run.plan === plan.id && run.place === path;
  const isThisStep = (run: CheckRun): boolean => isOurs(run) && (!step || run.step === step.key);
  // Without git a shell's edits cannot be seen, so an earlier step's run proves nothing.
  const exact = checkout
    ? lastRunOn(all, trees[checkout.key]?.tree)
    : lastRunOn(seen.filter(isThisStep), readFolderToken(workspace, repo));
  if (exact) return { ...status, run: exact, result: exact.passed ? "passed" : "failed" };
  const run = all.findLast(isOurs);
  if (!run) return status;
  const then = run.on.at(-1);
  const holds = checkout
    ? then && await isSameCode(scope, checkout, { ...then, at: timestamp(new Date(run.at)) })
    : fromLedger.includes(run) && isThisStep(run);
  if (!holds && !isThisStep(run)) return status;
  if (!run.passed) return { ...status, run, result: "failed" };
  return { ...status, run, result: holds ? "passed" : "stale" };
}

/** One status for each check in each target where it must pass. */
export function checkStatuses(
  workspace: Workspace,
  whole: Plan,
  step: Step | undefined,
  trees: Trees,
): Promise<CheckStatus[]> {
  const plan = planForStep(whole, step?.key);
  const statuses = wantedChecks(workspace, plan, step).flatMap((check) => {
    const targets = listCheckTargets(workspace, plan, check.repos, worktreesIn(trees));
    return targetsWithWork(workspace, plan, step, targets, trees)
      .map((target) => findCheckStatus({ workspace, plan, step, trees }, check, target));
  });
  return Promise.all(statuses);
}

/** Whether the check stands in the way of an approval. */
export function blocksApproval({ result, excuse }: CheckStatus): boolean {
  return result !== "passed" && !excuse;
}
