// Runs commands in a worktree whose results are no evidence: its set-up, and checks on other code
// than the plan's.
import { runJob } from "../evidence/checks/job.ts";
import { gitAsPerson } from "../git/commit.ts";
import { PATHS_FROM_STDIN } from "../git/snapshot.ts";
import { readStatus } from "../git/status.ts";
import { tailOf } from "../workflow/checks/run_checks.ts";
import { runnerOf } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { addBaseOutputs } from "./base_outputs.ts";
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
  { isSetUp }: { isSetUp?: boolean } = {},
): Promise<ScriptResult> {
  const tasks = [{ command: script, script, folder, places: [], isSetUp }];
  const job = { occasion: { plan: "" }, tasks, runner: runnerOf(workspace) };
  const [{ code, log }] = await runJob(workspace, job);
  return { failed: code !== 0, log, tail: tailOf(log, TAIL_LINES) };
}

/**
 * Runs `action` on code that is nobody's work. Even if it fails, the tracked files that it changes
 * are put back, and the untracked files that it creates are recorded as output.
 */
export async function keepOutOfWork<T>(
  workspace: Workspace,
  [worktree, ...others]: OwnWorktree[],
  action: () => Promise<T>,
): Promise<T> {
  if (!worktree) return await action();
  const { root, host, options } = worktree;
  const before = new Set((await readStatus(options)).map(({ path }) => path));
  try {
    return await keepOutOfWork(workspace, others, action);
  } finally {
    const written = (await readStatus(options)).filter(({ path }) => !before.has(path));
    const listPaths = (untracked: boolean): string[] =>
      written.filter(({ kind }) => (kind === "untracked") === untracked).map(({ path }) => path);
    await addBaseOutputs(workspace, worktree, listPaths(true));
    const input = listPaths(false).join("\0");
    const restore = ["--literal-pathspecs", "checkout", "-q", "HEAD", ...PATHS_FROM_STDIN];
    if (input) await gitAsPerson("restore files", restore, { ...host, root }, { input });
  }
}
