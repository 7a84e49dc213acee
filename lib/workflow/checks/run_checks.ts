// `vaultgate check`: runs what was asked for, and reports.
import { unlessMissing } from "../../base/errors.ts";
import { findSecrets } from "../../base/secrets.ts";
import { clip, splitLines } from "../../base/text.ts";
import { snapshotCheckouts } from "../../evidence/checkouts/snapshots.ts";
import { runJob } from "../../evidence/checks/job.ts";
import { describeFolder } from "../../evidence/checks/judgement.ts";
import { packageFolder } from "../../evidence/checks/results.ts";
import {
  type CheckTask,
  listCheckTargets,
  targetsWithWork,
  tasksOf,
} from "../../evidence/checks/targets.ts";
import type { CheckResult } from "../../ledger/events.ts";
import { runnerOf } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { redeemTicket } from "../tickets.ts";
import { recordConsent } from "./consent.ts";
import { type CheckRequest, worktreesInUse } from "./request.ts";

const TAIL = { bytes: 16_384, passed: 3, failed: 30 };

export interface CheckReport {
  plan: string;
  step?: string;
  passed: boolean;
  /** Whether the step says `Check: none`. */
  optedOut: boolean;
  checks: {
    repos: string[];
    command: string;
    folder: string;
    result: CheckResult;
    code: number;
    log: string;
    tail: string;
    /** For a failure: a folder of the repo in which it passed before. */
    passedIn?: string;
  }[];
}

export function tailOf(log: string, lines: number): string {
  using file = unlessMissing(() => Deno.openSync(log));
  if (!file) return "";
  file.seekSync(Math.max(0, file.statSync().size - TAIL.bytes), Deno.SeekMode.Start);
  const bytes = new Uint8Array(TAIL.bytes);
  const text = new TextDecoder().decode(bytes.subarray(0, file.readSync(bytes) ?? 0));
  return splitLines(findSecrets(text).text.trimEnd()).slice(-lines).map((line) => clip(line, 300))
    .join("\n");
}

async function tasksFor(
  workspace: Workspace,
  { plan, step, checks }: CheckRequest,
): Promise<CheckTask[]> {
  const repos = [...new Set(checks.flatMap((check) => check.repos))];
  const all = listCheckTargets(workspace, plan, repos, worktreesInUse(workspace, plan.id));
  // Snapshots are needed only to choose among several checkouts of one repo.
  const ambiguous = all.filter((one) =>
    all.some((other) => other !== one && other.repo === one.repo)
  );
  const now = await snapshotCheckouts(workspace, ambiguous.map(({ checkout }) => checkout!));
  const targets = targetsWithWork(workspace, plan, step, all, now);
  return checks.flatMap((check) =>
    tasksOf(workspace, plan, check, targets, workspace.env.cwd).map((task) => {
      // The checks of a whole plan may each belong to another package.
      const passedIn = !step && check.own &&
        packageFolder(workspace, plan.id, check.command, task.places[0]);
      return passedIn ? { ...task, folder: passedIn } : task;
    })
  );
}

export async function runChecks(
  workspace: Workspace,
  request: CheckRequest,
  key?: string,
): Promise<CheckReport> {
  const { plan, step } = request;
  const commands = request.checks.map(({ command }) => command);
  const ticket = workspace.env.inClient
    ? await redeemTicket(workspace, "check", plan.id, commands, key)
    : undefined;
  const agreed = ticket?.asked.filter((each) => commands.includes(each)) ?? [];
  if (agreed.length) await recordConsent(workspace, plan.id, agreed);
  const tasks = await tasksFor(workspace, request);
  const runner = runnerOf(workspace);
  const occasion = { plan: plan.id, step: step?.key, line: ticket?.line };
  const results = tasks.length ? await runJob(workspace, { occasion, tasks, runner }) : [];
  const checks = results.map(({ code, log, isStale }, at): CheckReport["checks"][number] => ({
    repos: [...new Set(tasks[at].places.map(({ repo }) => repo))],
    command: findSecrets(tasks[at].command).text,
    folder: tasks[at].folder,
    result: code ? "failed" : isStale ? "stale" : "passed",
    code,
    log,
    tail: tailOf(log, code ? TAIL.failed : TAIL.passed),
    passedIn: code
      ? packageFolder(workspace, plan.id, tasks[at].command, tasks[at].places[0])
      : undefined,
  }));
  const passed = checks.every(({ result }) => result === "passed");
  const optedOut = Boolean(step?.noCheck) && !checks.length;
  return { plan: plan.id, step: step?.id, passed, optedOut, checks };
}

/** The results come last, where `| tail` keeps them. */
export function describeChecks(
  workspace: Workspace,
  { plan, step, optedOut, checks }: CheckReport,
): string {
  if (optedOut) return `Nothing to run: ${step} says "Check: none".`;
  if (!checks.length) {
    const name = step ?? plan;
    return `Nothing to run: ${name} has no "Check:", and the config has no "checks" for its repos.`;
  }
  const tails = checks.filter(({ tail }) => tail).map(({ folder, tail }) =>
    checks.length > 1 ? `In ${describeFolder(workspace, folder)}:\n${tail}\n` : `${tail}\n`
  );
  const results = checks.map(({ command, folder, result, code, log, passedIn }) => {
    const stale = result === "stale" ? ", but the code changed meanwhile, so run it again" : "";
    const how = code ? `FAILED with exit code ${code}` : `passed${stale}`;
    const hint = passedIn && passedIn !== folder
      ? `. It passed in ${passedIn}, so call this again from there: the last run decides`
      : "";
    const where = describeFolder(workspace, folder);
    return `\`${command}\` in ${where}: ${how}${hint}. The whole log: ${log}`;
  });
  return [...tails, ...results].join("\n");
}
