// Runs commands in a worktree whose results are no evidence: its set-up, and checks on other code
// than the plan's.
import { runJob } from "../evidence/checks/job.ts";
import { gitAsPerson } from "../git/commit.ts";
import { PATHS_FROM_STDIN } from "../git/snapshot.ts";
import { readStatus } from "../git/status.ts";
import { tailOf } from "../workflow/checks/run_checks.ts";
import { runnerOf } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { OwnWorktree } from "./layout.ts";

const TAIL_LINES = 30;

export interface ScriptResult {
  failed: boolean;
  log: string;
  /** The end of its output, with secrets masked. */
  tail: string;
}

/** Runs a shell line, and ends it with the runner, or when it hangs. */
export async function runScript(
  workspace: Workspace,
  script: string,
  folder: string,
): Promise<ScriptResult> {
  const tasks = [{ command: script, script, folder, places: [] }];
  const job = { occasion: { plan: "" }, tasks, runner: runnerOf(workspace) };
  const [{ code, log }] = await runJob(workspace, job);
  return { failed: code !== 0, log, tail: tailOf(log, TAIL_LINES) };
}

/**
 * Runs `action`, which must not change the code. Tracked files that it changes are put back, and
 * the untracked files that it creates are given.
 */
export async function findFilesCreatedBy(
  { env }: Workspace,
  { root, host }: OwnWorktree,
  action: () => Promise<void>,
): Promise<string[]> {
  const options = { cwd: root, env };
  const before = new Set((await readStatus(options)).map(({ path }) => path));
  await action();
  const written = (await readStatus(options)).filter(({ path }) => !before.has(path));
  const input = written.filter(({ isUntracked }) => !isUntracked).map(({ path }) => path).join(
    "\0",
  );
  const restore = ["--literal-pathspecs", "checkout", "-q", "HEAD", ...PATHS_FROM_STDIN];
  if (input) await gitAsPerson("restore files", restore, { ...host, root }, { input });
  return written.filter(({ isUntracked }) => isUntracked).map(({ path }) => path);
}
