// Works out whether each required check has passed on given code.
import { findSecrets } from "../../base/secrets.ts";
import { timestamp } from "../../base/text.ts";
import type { CheckResult, Trees } from "../../ledger/events.ts";
import { type DatedSnapshot, worktreeIn } from "../../ledger/history.ts";
import { type Plan, planForStep, type Step } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Checkout } from "../checkouts/checkouts.ts";
import { compareWithOtherPlans } from "../coverage/compare.ts";
import { type CheckRun, readCheckRuns, readFolderToken } from "./results.ts";
import { type CheckTarget, listCheckTargets, targetsWithWork } from "./targets.ts";
import { type WantedCheck, wantedChecks } from "./wanted.ts";

export interface CheckStatus {
  check: WantedCheck;
  target: CheckTarget;
  result: CheckResult;
  /** The run that gives the result. */
  run?: CheckRun;
  /** Whether it is a default that was seen to fail on the plan's base, and has not passed since. */
  failsOnBase: boolean;
}

/** Whether the checkout's code is as it was, apart from pulls and other plans' work. */
export async function isSameCode(
  workspace: Workspace,
  plan: Plan,
  checkout: Checkout,
  start: DatedSnapshot,
  now: Trees,
): Promise<boolean> {
  const range = { start, now: now[checkout.key], own: plan.id };
  const { edits } = await compareWithOtherPlans(workspace, checkout, range);
  return edits.length === 0;
}

/** The passing runs that the ledger records. Another machine has no other record of them. */
function listLedgerPasses(
  plan: Plan,
  { command }: WantedCheck,
  { repo, path, checkout }: CheckTarget,
): CheckRun[] {
  // The ledger has the command with any credential masked. It also hides the values of variables, so
  // a check that sets one matches no entry, and runs again: its value may have changed.
  const { text } = findSecrets(command);
  return plan.history.ends.flatMap((entry) => {
    if (entry.kind === "ended") return [];
    const isStepCheck = (step: Step): boolean =>
      step.key === entry.note && step.check === command && step.repos.includes(repo);
    if (entry.kind === "report" && !plan.steps.some(isStepCheck)) return [];
    const results = entry.kind === "review"
      ? entry.checks?.filter((each) => each.repo === repo) ?? []
      : [entry.check];
    if (!results.some((each) => each?.command === text && each.result === "passed")) return [];
    const on = [checkout && entry.trees?.[checkout.key]].flatMap((each) => each ?? []);
    const { at, note: step } = entry;
    return [{ plan: plan.id, step, command, folder: path, place: path, passed: true, on, at }];
  });
}

async function findCheckStatus(
  workspace: Workspace,
  plan: Plan,
  step: Step | undefined,
  check: WantedCheck,
  target: CheckTarget,
  now: Trees,
): Promise<CheckStatus> {
  const { repo, path, checkout } = target;
  // A repo's default check tests less when it runs in a subfolder, so such a run does not count.
  const seen = readCheckRuns(workspace, repo).filter((run) =>
    run.command === check.command && (check.own || run.folder === run.place)
  );
  const lastOn = (runs: CheckRun[], tree?: string): CheckRun | undefined =>
    runs.findLast(({ on }) => on.some((each) => each.tree === tree));
  // A step's own worktrees may start later than the plan does.
  const base = {
    ...plan.history.start,
    ...Object.assign({}, ...plan.history.choices.map(({ trees }) => trees)),
  };
  const onBase = lastOn(seen, (base[checkout?.key ?? repo] ?? base[repo])?.tree);
  const fromLedger = listLedgerPasses(plan, check, target);
  const hasPassed = [...fromLedger, ...seen].some((run) => run.passed && run.plan === plan.id);
  const failsOnBase = !check.own && onBase?.passed === false && !hasPassed;
  const status = (result: CheckResult, run?: CheckRun): CheckStatus => ({
    check,
    target,
    result,
    run,
    failsOnBase,
  });
  const isOurs = (run: CheckRun): boolean => run.plan === plan.id && run.place === path;
  const isThisStep = (run: CheckRun): boolean => isOurs(run) && (!step || run.step === step.key);

  // Without git a shell's edits cannot be seen, so an earlier step's run proves nothing.
  const exact = checkout
    ? lastOn([...fromLedger, ...seen], now[checkout.key]?.tree)
    : lastOn(seen.filter(isThisStep), readFolderToken(workspace, repo));
  if (exact) return status(exact.passed ? "passed" : "failed", exact);
  const last = seen.findLast(isOurs) ?? fromLedger.at(-1);
  if (!last) return status("missing");
  const snapshot = last.on.at(-1);
  const then = snapshot && { ...snapshot, at: timestamp(new Date(last.at)) };
  const holds = checkout
    ? then && now[checkout.key] && await isSameCode(workspace, plan, checkout, then, now)
    : fromLedger.includes(last) && isThisStep(last);
  if (!holds && !isThisStep(last)) return status("missing");
  return status(!last.passed ? "failed" : holds ? "passed" : "stale", last);
}

/** One status for each check in each target where it must pass. */
export function checkStatuses(
  workspace: Workspace,
  whole: Plan,
  step: Step | undefined,
  now: Trees,
): Promise<CheckStatus[]> {
  const plan = planForStep(whole, step?.key);
  const worktrees = Object.keys(now).flatMap((key) => worktreeIn(key) ?? []);
  return Promise.all(
    wantedChecks(workspace, plan, step).flatMap((check) => {
      const targets = listCheckTargets(workspace, plan, check.repos, worktrees);
      return targetsWithWork(workspace, plan, step, targets, now)
        .map((target) => findCheckStatus(workspace, plan, step, check, target, now));
    }),
  );
}

/** Whether the check stands in the way of an approval. */
export function blocksApproval({ check, result, failsOnBase }: CheckStatus): boolean {
  return result !== "passed" && !failsOnBase && !check.superseded;
}
