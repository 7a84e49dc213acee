// Starts the process that runs a set of checks, or joins the one that is running them, and waits.
import { digest } from "../../base/digest.ts";
import { Failure } from "../../base/errors.ts";
import { formatJson, isNumber, isObject, isString, listOf, objectWith } from "../../base/json.ts";
import { recordReader } from "../../base/json_state.ts";
import { isLocked, withLock } from "../../base/lock.ts";
import { signalGroup, startProgram } from "../../base/programs.ts";
import { readStart, readText, statOf } from "../../base/read.ts";
import { clip, oneLine } from "../../base/text.ts";
import { remove, writeFile } from "../../base/write.ts";
import { SOURCE } from "../../workspace/source.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { checksFolder } from "../checkouts/outputs.ts";
import { codeAt } from "./results.ts";
import { type CheckJob, jobFiles, type TaskResult } from "./worker.ts";

const readResults = recordReader(
  listOf(objectWith<TaskResult>({ code: isNumber, log: isString, on: listOf(isObject) })),
);

/**
 * Starts the worker in a process group of its own, and gives the group's id. The worker must be an
 * orphan, because the client kills all descendants of a command that it ends.
 */
async function startWorker({ root, state }: Workspace, folder: string): Promise<number> {
  const deno = [Deno.execPath(), "run", "-q", "--no-prompt", "-c", `${SOURCE}/deno.json`];
  const grant = ["-R", "-E", "--allow-run", `-W=${state}`];
  const worker = [...deno, ...grant, `${SOURCE}/scripts/check_worker.ts`, root!, folder];
  const child = startProgram("sh", ["-c", '"$@" 2>"$0" &', jobFiles(folder).errors, ...worker], {
    detached: true,
    stdin: "null",
    stdout: "piped",
    stderr: "null",
  });
  // The worker prints a line once it holds the lock.
  const reader = child.stdout.getReader();
  child.ref();
  await Promise.all([reader.read(), child.status]);
  await reader.cancel();
  return child.pid;
}

/** Waits for the worker. Ctrl-C does not reach its group, so it is passed on. */
async function waitForResults(
  folder: string,
  { runner }: CheckJob,
  group?: number,
): Promise<TaskResult[] | undefined> {
  const read = (): TaskResult[] | undefined => readResults(jobFiles(folder).results).results;
  if (runner) return await withLock(folder, read, Infinity);
  const interrupt = (): void => {
    if (group) signalGroup(group, "SIGTERM");
    Deno.exit(130);
  };
  Deno.addSignalListener("SIGINT", interrupt);
  try {
    return await withLock(folder, read, Infinity);
  } finally {
    Deno.removeSignalListener("SIGINT", interrupt);
  }
}

/**
 * Gives each task's result. It reuses an earlier call's unread results if the code is unchanged.
 */
export async function runJob(workspace: Workspace, job: CheckJob): Promise<TaskResult[]> {
  const jobs = `${checksFolder(workspace)}/jobs`;
  const key = JSON.stringify([job.occasion.plan, job.occasion.step, job.tasks]);
  const folder = `${jobs}/${await digest(key)}`;
  const files = jobFiles(folder);
  Deno.mkdirSync(folder, { recursive: true });
  const group = await withLock(jobs, async () => {
    if (isLocked(folder)) {
      const end = `To end that run: kill -- -${readText(files.group)}`;
      workspace.env.warn(`The check is already running, so this waits for it. ${end}`);
      return;
    }
    // Only a task with targets shows whether its earlier result still holds.
    const isReusable = job.tasks.every(({ places }) => places.length);
    if (isReusable && statOf(files.results) && !statOf(files.read)) return;
    for (const path of Object.values(files)) remove(path);
    writeFile(files.job, formatJson(job));
    const started = await startWorker(workspace, folder);
    writeFile(files.group, String(started));
    return started;
  });
  const results = await waitForResults(folder, job, group);
  if (!results) {
    const cause = clip(oneLine(readStart(files.errors, 2000) ?? ""), 500) || "It was killed.";
    throw new Failure(`The check ended with no result. ${cause} Run "vaultgate check" again.`);
  }
  Deno.writeTextFileSync(files.read, "");
  const compared = await Promise.all(results.map(async (result, at) => {
    const now = await codeAt(workspace, job.tasks[at].places);
    return { ...result, isStale: now.some(({ tree }, index) => tree !== result.on[index].tree) };
  }));
  return group || !compared.some(({ isStale }) => isStale) ? compared : runJob(workspace, job);
}
