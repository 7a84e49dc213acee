// PostToolUse on shell commands: records the result of a line that ran a check, and an executor's
// failed commands. Hooks only watch, and never run a check themselves.
import { unlessFailed } from "../base/errors.ts";
import { absolute, isWithin, lastName, parentOf, realTarget } from "../base/paths.ts";
import { entryNames, isFolder, statOf } from "../base/read.ts";
import type { HookCall } from "../claude/hook.ts";
import type { Reply } from "../claude/reply.ts";
import type { ToolCall } from "../claude/tools.ts";
import { watchesFolder } from "../evidence/checkouts/outputs.ts";
import type { ExecutorRun } from "../workflow/runs/run.ts";
import { executorRunOf } from "../workflow/session.ts";
import { discardFile, lineFile } from "../workspace/sessions.ts";
import { callersRun, inSession } from "./shared/session.ts";

/** A line that does nothing but call `vaultgate check`, and perhaps pipe its output. */
const CHECK_CALL = /^(cd \S+ && )?vaultgate check\b([^;&\n]|>&)*$/;

const CHANGES_BRANCH = /\bgit\b.*\b(switch|checkout)\b/;

/** The files that a line wrote, with the links in their folders' paths resolved. */
async function listWrittenFiles(line: string, cwd: string, home?: string): Promise<string[]> {
  const { listFileArguments, listWritten, readLine } = await import("./guard/line.ts");
  const paths = readLine(line, cwd).flatMap((command) => {
    // The client's folder may be the one that the line has already changed to.
    const folder = unlessFailed(() => isFolder(command.folder)) ? command.folder : cwd;
    // The last argument of these may be a folder, which gets the others.
    const files = /^(cp|mv)$/.test(command.program) ? listFileArguments(command) : [];
    const placed = files.slice(0, -1).map((file) => `${files.at(-1)}/${lastName(file)}`);
    return [...listWritten(command), ...placed].map((word) => absolute(folder, word, home));
  });
  return paths.filter((path) => !path.startsWith("/dev/")).flatMap((path) =>
    unlessFailed(() => `${realTarget(parentOf(path))}/${lastName(path)}`) ?? []
  );
}

/** Remembers how an executor's command ended, whether it switched branches, and where it worked and wrote. */
async function recordOutcome(
  call: HookCall<"PostToolUse">,
  { command, background }: ToolCall<"shell">,
  run: ExecutorRun,
): Promise<void> {
  const { workspace, payload } = call;
  const { findWorkTree, linkedWorktrees } = await import("../git/work_tree.ts");
  const isEntered = (root: string): boolean =>
    isWithin(root, workspace.env.cwd) ||
    (/\bworktree\s+add\b/.test(command) && command.includes(lastName(root)));
  const entered = workspace.repos.filter(({ name }) => !run.folders && run.repos.includes(name))
    .flatMap(({ path }) => findWorkTree(path) ?? []).flatMap(linkedWorktrees)
    .filter((root) => !run.worktrees.includes(root) && isEntered(root));
  const changesBranch = CHANGES_BRANCH.test(command);
  const written = run.folders
    ? []
    : await listWrittenFiles(command, payload.cwd, workspace.env.home);
  if (changesBranch || entered.length || written.length) {
    await inSession(call, ({ session }) => {
      const saved = executorRunOf(session, run.agent);
      if (!saved) return;
      if (changesBranch) saved.branchCommands = [...saved.branchCommands ?? [], command];
      saved.worktrees = [...new Set([...saved.worktrees, ...entered])];
      saved.written = [...new Set([...saved.written, ...written])];
    });
  }
  if (background || payload.backgroundId) return;
  const { recordCommand } = await import("../evidence/checks/failed_commands.ts");
  await recordCommand(workspace, run.firstRun ?? run.id, {
    line: command,
    cwd: payload.cwd,
    failed: payload.failed,
    mild: payload.event !== "PostToolUseFailure",
  });
}

export async function shellResult(call: HookCall<"PostToolUse">): Promise<Reply> {
  // The gates report a broken config, so this hook does not repeat that after every command.
  const workspace = unlessFailed(() => call.workspace);
  const { tool, session, failed, backgroundId, isStranger } = call.payload;
  if (!workspace || tool.kind !== "shell") return {};
  const watched = discardFile(workspace, session, tool.id);
  if (statOf(watched)) {
    const { rescueAfterCall } = await import("../evidence/safety/shell_watch.ts");
    await rescueAfterCall(workspace, watched, tool.command);
  }
  if (/master-plan/i.test(tool.command)) {
    const { recordNamedBases } = await import("../workflow/authoring/record_base.ts");
    await recordNamedBases(workspace, tool.command);
  }
  const check = lineFile(workspace, session, tool.id);
  if (statOf(check)) {
    const { endLine } = await import("../workflow/checks/shell_lines.ts");
    await endLine(workspace, check, backgroundId ? undefined : !failed);
    return {};
  }
  if (isStranger || CHECK_CALL.test(tool.command)) return {};
  const run = await callersRun(call);
  if (entryNames(watchesFolder(workspace)).length) {
    const { claimNewFiles } = await import("../evidence/checks/watch.ts");
    await unlessFailed(() => claimNewFiles(workspace, run?.repos.length ? run.repos : undefined));
  }
  if (run && !run.ended && run.role === "executor") await recordOutcome(call, tool, run);
  return {};
}
