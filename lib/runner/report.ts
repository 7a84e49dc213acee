// The report that ends a run: on the terminal, in the vault, and for `notify`.
import { warnOnFailure } from "../base/errors.ts";
import { withLock } from "../base/lock.ts";
import { vaultPath } from "../base/paths.ts";
import { lastWords, runAsPerson } from "../base/programs.ts";
import { findSecrets } from "../base/secrets.ts";
import { count, escapeControls, inline, oneLine, splitLines, timestamp } from "../base/text.ts";
import { updateText } from "../base/write.ts";
import { appendSection } from "../markdown/sections.ts";
import { commandFor } from "../plans/state/advice.ts";
import { costText, type TotalCost } from "../ledger/cost.ts";
import { listFollowUps } from "../ledger/history.ts";
import { MASTER, planFolder } from "../plans/notes/files.ts";
import type { PlanState } from "../plans/state/state.ts";
import { findWorktreeFolder, withoutLocalPaths } from "../plans/store/worktree_paths.ts";
import { shipText } from "../shipping/report.ts";
import type { ShipReport } from "../shipping/ship.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Hold, Stopped } from "./bounds.ts";
import type { OwnCheck } from "./checks.ts";
import type { Runner, RunOptions } from "./context.ts";
import type { DeniedCall } from "./denials.ts";

const REPORT_FILE = "run-report.md";
const NOTIFY_SECONDS = 60;

interface PlanReport {
  id: string;
  state: string;
  closed: boolean;
  steps: { id: string; state: string; rounds: number }[];
  /** What it needs from the person. */
  needs: string[];
  /** What its summary names as left undone or unreviewed. */
  facts: string[];
  followUps: string[];
  /** The branch that has its work in each repo, if it had worktrees. */
  branches: Record<string, string>;
  /** The folder of its worktrees, while they are there. */
  worktree?: string;
  /** The command that runs it again. */
  carryOn: string;
  /** Its master plan. */
  path: string;
  /** The addresses of its pull requests, those from earlier runs included. */
  pullRequests: string[];
  shipped?: ShipReport;
}

export interface RunReport {
  /** Absent if every plan closed. */
  stopped?: Stopped;
  dryRun: boolean;
  /** The problems that the preflight found. If there are any, nothing ran. */
  problems: string[];
  warnings: string[];
  checks: OwnCheck[];
  plans: PlanReport[];
  denied: DeniedCall[];
  /** The cost of this run, without earlier work on its plans. */
  cost: TotalCost;
}

/** The command that runs the plan again within the same bounds. */
function carryOnCommand(
  id: string,
  { budget, hours, ship, draft, fix, here, watch }: RunOptions,
): string {
  return [
    commandFor({ id }, fix ? "plan:fix" : "plan:run"),
    budget && `--budget ${budget}`,
    hours && `--hours ${hours}`,
    !fix && (draft ? "--draft" : ship && "--ship"),
    fix && here && "--here",
    watch && "--watch",
  ].filter(Boolean).join(" ");
}

export function reportOnPlan(runner: Runner, state: PlanState, holds: Hold[] = []): PlanReport {
  const { plan, phase } = state;
  const own = Object.entries(plan.history.worktrees?.repos ?? {});
  return {
    id: plan.id,
    state: phase,
    closed: phase === "done",
    steps: state.steps.map(({ step: { id }, phase, reviews: { rounds } }) => (
      { id, state: phase, rounds }
    )),
    needs: holds.map(({ text }) => text),
    facts: runner.facts,
    followUps: listFollowUps(plan.history),
    branches: Object.fromEntries(own.map(([repo, { branch }]) => [repo, branch])),
    worktree: findWorktreeFolder(runner.workspace, plan),
    path: plan.master.path,
    carryOn: carryOnCommand(plan.id, runner.options),
    pullRequests: [...plan.history.pullRequests.keys()],
    shipped: runner.shipped,
  };
}

function planLine(plan: PlanReport): string {
  const { id, state, closed, steps, needs, worktree } = plan;
  const done = steps.filter((step) => ["approved", "skipped"].includes(step.state)).length;
  const names = [...new Set(Object.values(plan.branches))].join(", ");
  const isFinished = closed && !needs.length;
  const isShipped = plan.shipped || plan.pullRequests.length;
  const goesOn = !isFinished && state !== "abandoned";
  return [
    `${id}: ${closed ? "closed" : state}, ${done} of ${count(steps.length, "step")} done.`,
    names && `Its work is on the branch ${names}${worktree ? `, in ${worktree}` : ""}.`,
    isFinished && !isShipped && `\`${commandFor(plan, "plan:ship")}\` opens its pull requests.`,
    goesOn && !needs.length && `Read it in ${plan.path}.`,
    goesOn && `\`${plan.carryOn}\` carries on.`,
  ].filter(Boolean).join(" ");
}

/** Lists the report's non-empty sections, starting with what needs the person. */
function listSections(
  { problems, warnings, plans, denied, cost }: RunReport,
): { heading: string; items: string[] }[] {
  const needs = plans.flatMap(({ id, needs }) => needs.map((text) => `${id}: ${text}`));
  const denials = denied.map(({ call, rules, note }) =>
    `\`${call}\`: ${[...rules.map((rule) => `\`${rule}\``), ...note ? [note] : []].join(", ")}`
  );
  return Object.entries({
    "Needs you": [...problems, ...needs],
    'Denied, with the rules for "run.allow" that would allow each': denials,
    "Plans": plans.map(planLine),
    "Pull requests": plans.flatMap(({ shipped, pullRequests }) =>
      shipped ? splitLines(shipText(shipped)) : pullRequests
    ),
    "Follow-ups": plans.flatMap(({ followUps }) => followUps),
    "Notes": [...plans.flatMap(({ facts }) => facts), ...warnings],
    "Cost": [costText(cost)].filter(Boolean),
  }).flatMap(([heading, items]) => items.length ? { heading, items } : []);
}

export function reportText(report: RunReport): string {
  if (report.dryRun && !report.stopped) {
    const findings = report.plans.flatMap(({ facts }) => facts);
    if (findings.length) return escapeControls(findings.join("\n"));
    return `Ready to run ${report.plans.map(({ id }) => id).join(", ") || "the planner"}.`;
  }
  return listSections(report).map(({ heading, items }) =>
    [`${heading}:`, ...items.map((item) => `  ${oneLine(item)}`)].join("\n")
  ).join("\n\n");
}

/** Appends the report to a note beside each plan. Paths are made relative, as vaults are shared. */
export async function saveReport(
  workspace: Workspace,
  report: RunReport,
): Promise<void> {
  const { vault, worktrees, env } = workspace;
  for (const plan of report.plans) {
    const text = listSections({ ...report, plans: [plan] }).map(({ heading, items }) =>
      `${heading}:\n\n${items.map((item) => `- ${inline(item)}`).join("\n")}`
    ).join("\n\n");
    const body = withoutLocalPaths(workspace, text.replaceAll(worktrees, "WORKTREES"));
    const folder = vaultPath(vault, planFolder(plan.id));
    const link = `[[${planFolder(plan.id)}/${MASTER}|${plan.id}]]`;
    const append = (text = `# Runs\n\nWhat \`plan:run\` did with ${link}.\n`): string =>
      appendSection(text, timestamp(env.now()), findSecrets(body).text);
    const save = () => withLock(folder, () => updateText(`${folder}/${REPORT_FILE}`, append));
    await warnOnFailure(env, "Cannot save the report.", save);
  }
}

export async function notify({ root, config, env }: Workspace, report: RunReport): Promise<void> {
  const words = typeof config.notify === "string" ? ["sh", "-c", config.notify] : config.notify;
  if (!words.length) return;
  const input = `${JSON.stringify({ ...report, text: reportText(report) })}\n`;
  // A mailer may deliver in the background, so what this starts is left to finish.
  const result = await runAsPerson(words, {
    cwd: root,
    input,
    seconds: NOTIFY_SECONDS,
    isApart: false,
  });
  if (result.code) env.warn(`The "notify" command failed. ${oneLine(lastWords(result))}`);
}
