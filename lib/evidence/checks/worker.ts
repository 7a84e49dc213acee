// Runs checks and records their results. It has a process of its own, which outlives its caller.
import { personsVariables } from "../../base/environment.ts";
import { Failure } from "../../base/errors.ts";
import { formatJson, isObject, listOf, objectWith } from "../../base/json.ts";
import { readState } from "../../base/json_state.ts";
import { isLocked, withLock } from "../../base/lock.ts";
import { signalGroup, startProgram } from "../../base/programs.ts";
import { entryNames, statOf } from "../../base/read.ts";
import { count } from "../../base/text.ts";
import { remove, writeFile } from "../../base/write.ts";
import { editsBetween } from "../../git/edits.ts";
import { storeOptions } from "../../git/store.ts";
import type { Snapshot } from "../../ledger/events.ts";
import { runnerFolder } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { checksFolder } from "../checkouts/outputs.ts";
import { preludeFor } from "./command.ts";
import { codeAt, type Occasion, recordRun } from "./results.ts";
import type { CheckTarget, CheckTask } from "./targets.ts";
import { withInstallsConfined } from "./variables.ts";
import { beginWatch, endWatch } from "./watch.ts";

const KEPT_LOGS = 50;

/** Agents write their commands for bash. The arguments are the folder, the script, the log and what bash runs first. */
const SHELL = `exec >"$3" 2>&1; cd "$1" || exit
command -v bash >/dev/null && exec bash -c "$4$2"
exec sh -c "$2"`;

/** The log of the check that this process started last. */
let lastLog = "";

export interface CheckJob {
  occasion: Occasion;
  tasks: CheckTask[];
  /** The session of the `plan:run` that it belongs to. */
  runner?: string;
}

const isCheckJob = objectWith<CheckJob>({ occasion: isObject, tasks: listOf(isObject) });

export interface TaskResult {
  code: number;
  log: string;
  /** The snapshot of each target that the result counts for. */
  on: Snapshot[];
  /** Whether the code has changed since. `runJob` sets this when it reads the result. */
  isStale?: boolean;
}

type JobFiles = Record<"job" | "results" | "errors" | "group" | "read", string>;

export function jobFiles(folder: string): JobFiles {
  return {
    job: `${folder}/job.json`,
    results: `${folder}/results.json`,
    errors: `${folder}/errors.log`,
    group: `${folder}/group`,
    read: `${folder}/read`,
  };
}

function newLog(workspace: Workspace): string {
  const folder = `${checksFolder(workspace)}/logs`;
  Deno.mkdirSync(folder, { recursive: true });
  for (const name of entryNames(folder).slice(0, -KEPT_LOGS)) remove(`${folder}/${name}`);
  return `${folder}/${workspace.env.now().getTime()}-${crypto.randomUUID().slice(0, 4)}.log`;
}

/** The real paths of the files that differ in the targets that git knows. */
async function changedBetween(
  workspace: Workspace,
  targets: CheckTarget[],
  before: Snapshot[],
  after: Snapshot[],
): Promise<string[]> {
  const changed = targets.map(async ({ checkout }, at) => {
    if (!checkout) return [];
    const options = await storeOptions(workspace, checkout.workTree);
    const edits = await editsBetween(before[at].tree, after[at].tree, options);
    return edits.map((edit) => `${checkout.workTree.root}/${edit.path}`);
  });
  return (await Promise.all(changed)).flat();
}

/**
 * If the code changes under a passing check, a formatter cannot be told from a late edit, so the
 * check runs once more. `rewritten` are the files that changed under the first run: one that changes
 * under both, such as a report with the time in it, is the check's own doing.
 */
async function runTask(
  workspace: Workspace,
  occasion: Occasion,
  task: CheckTask,
  rewritten?: string[],
): Promise<TaskResult> {
  const { places: targets, folder, script } = task;
  const log = lastLog = newLog(workspace);
  const prelude = task.isSetUp ? "" : preludeFor(script);
  const before = await codeAt(workspace, targets);
  const watch = await beginWatch(workspace, targets);
  const { code } = await startProgram("sh", ["-c", SHELL, "sh", folder, script, log, prelude], {
    clearEnv: true,
    env: withInstallsConfined(workspace, folder, personsVariables(), task.isSetUp),
    stdin: "null",
    stdout: "null",
    stderr: "null",
  }).status;
  const others = await endWatch(workspace, watch);
  const after = await codeAt(workspace, targets);
  const changed = await changedBetween(workspace, targets, before, after);
  const isStable = changed.every((path) => rewritten?.includes(path) && !others.includes(path)) &&
    targets.every(({ checkout }, at) => checkout || before[at].tree === after[at].tree);
  await recordRun(workspace, occasion, task, code === 0, isStable ? [before, after] : [before]);
  if (!isStable && code === 0 && !rewritten) return runTask(workspace, occasion, task, changed);
  return { code, log, on: isStable ? after : before };
}

/** Kills an unattended check when its runner stops or it hangs, since nobody else would. */
function endWithRunner(workspace: Workspace, runner: string, files: JobFiles): void {
  const { idleMinutes } = workspace.config.run;
  const poll = (): void => {
    const times = [files.job, lastLog].map((path) => Number(statOf(path)?.mtime ?? 0));
    const isHung = Date.now() - Math.max(...times) > idleMinutes * 60_000;
    if (!isHung && isLocked(runnerFolder(workspace, runner))) return;
    console.error(
      isHung ? `It was silent for ${count(idleMinutes, "minute")}.` : "Its run was stopped.",
    );
    signalGroup(0, "SIGKILL");
  };
  Deno.unrefTimer(setInterval(poll, 250));
}

/** Runs the job in `folder`. Other processes see that it is running from the folder's lock. */
export function runCheckJob(
  workspace: Workspace,
  folder: string,
  started: () => void,
): Promise<void> {
  return withLock(folder, async () => {
    const files = jobFiles(folder);
    const job = readState(files.job, isCheckJob);
    if (!job) throw new Failure(`Cannot read "${files.job}": it is damaged.`);
    const { occasion, tasks, runner } = job;
    if (runner) endWithRunner(workspace, runner, files);
    started();
    const results: TaskResult[] = [];
    for (const task of tasks) results.push(await runTask(workspace, occasion, task));
    writeFile(files.results, formatJson({ results }));
  });
}
