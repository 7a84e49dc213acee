// PostToolUse on shell commands: records the result of a line that ran a check, and an executor's
// failed commands. Hooks only watch, and never run a check themselves.
import { unlessFailed } from "../base/errors.ts";
import { isWithin, lastName } from "../base/paths.ts";
import { entryNames, statOf } from "../base/read.ts";
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import type { ToolCall } from "../claude/tools.ts";
import { watchesFolder } from "../evidence/checkouts/outputs.ts";
import { findWorkTree, linkedWorktrees } from "../git/work_tree.ts";
import type { ExecutorRun } from "../workflow/runs/run.ts";
import { executorRunOf, linkHelper, readSession, runOf, withSession } from "../workflow/session.ts";
import { discardFile, lineFile, sessionFile } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { linkAgentsWithLock } from "./shared/agent_links.ts";

/** A line that does nothing but call `vaultgate check`, and perhaps pipe its output. */
const CHECK_CALL = /^(cd \S+ && )?vaultgate check\b([^;&\n]|>&)*$/;

const CHANGES_BRANCH = /\bgit\b.*\b(switch|checkout)\b/;

/** Gives whether the line ran a check, whose result is then recorded as such. */
async function watchChecks(
  workspace: Workspace,
  payload: Payload<"PostToolUse">,
  tool: ToolCall<"shell">,
): Promise<boolean> {
  const file = lineFile(workspace, payload.session, tool.id);
  if (statOf(file)) {
    const { endLine } = await import("../workflow/checks/shell_lines.ts");
    await endLine(workspace, file, payload.backgroundId ? undefined : !payload.failed);
    return true;
  }
  if (CHECK_CALL.test(tool.command)) return true;
  if (entryNames(watchesFolder(workspace)).length) {
    const { claimNewFiles } = await import("../evidence/checks/watch.ts");
    const session = await linkAgentsWithLock(
      workspace,
      payload,
      readSession(workspace, payload.session),
    );
    const run = runOf(session, payload.agent?.id);
    await unlessFailed(() => claimNewFiles(workspace, run?.repos.length ? run.repos : undefined));
  }
  return false;
}

/** The linked worktrees, new to the run, that the command ran in or added. */
function listEnteredWorktrees(
  { repos, env }: Workspace,
  run: ExecutorRun,
  command: string,
): string[] {
  if (run.folders) return [];
  const isAdded = (root: string): boolean =>
    /\bworktree\s+add\b/.test(command) && command.includes(lastName(root));
  return repos.filter(({ name }) => run.repos.includes(name))
    .flatMap(({ path }) => findWorkTree(path) ?? []).flatMap(linkedWorktrees)
    .filter((root) => !run.worktrees.includes(root) && (isWithin(root, env.cwd) || isAdded(root)));
}

/** Remembers how an executor's command ended, for its reviewer, and whether it switched branches. */
async function recordOutcome(
  workspace: Workspace,
  payload: Payload<"PostToolUse">,
  tool: ToolCall<"shell">,
): Promise<void> {
  const session = await linkAgentsWithLock(
    workspace,
    payload,
    readSession(workspace, payload.session),
  );
  linkHelper(session, payload.agent);
  const run = executorRunOf(session, payload.agent?.id);
  if (!run) return;
  const changesBranch = CHANGES_BRANCH.test(tool.command);
  const entered = listEnteredWorktrees(workspace, run, tool.command);
  if (changesBranch || entered.length) {
    await withSession(workspace, payload.session, ({ session }) => {
      const saved = executorRunOf(session, run.agent);
      if (!saved) return;
      if (changesBranch) saved.branchCommands = [...saved.branchCommands ?? [], tool.command];
      saved.worktrees = [...new Set([...saved.worktrees, ...entered])];
    });
  }
  if (tool.background || payload.backgroundId) return;
  const { recordCommand } = await import("../evidence/checks/failed_commands.ts");
  await recordCommand(workspace, run.firstRun ?? run.id, {
    line: tool.command,
    cwd: payload.cwd,
    failed: payload.failed,
    mild: payload.event !== "PostToolUseFailure",
  });
}

export async function shellResult(
  payload: Payload<"PostToolUse">,
  open: () => Workspace,
): Promise<Reply> {
  // The gates report a broken config, so this hook does not repeat that after every command.
  const workspace = unlessFailed(open);
  const { tool, agent, session } = payload;
  if (!workspace || tool.kind !== "shell") return {};
  const watched = discardFile(workspace, session, tool.id);
  if (statOf(watched)) {
    const { rescueAfterCommand } = await import("../evidence/safety/shell_watch.ts");
    await rescueAfterCommand(workspace, watched, tool.command);
  }
  if (/master-plan/i.test(tool.command)) {
    const { recordNamedBases } = await import("../workflow/authoring/record_base.ts");
    await recordNamedBases(workspace, tool.command);
  }
  if (!statOf(sessionFile(workspace, session))) return {};
  const isCheck = await watchChecks(workspace, payload, tool);
  if (agent && !isCheck) await recordOutcome(workspace, payload, tool);
  return {};
}
