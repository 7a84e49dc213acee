// After each shell command: was it exactly a check? And for an executor's: did it fail, or write in
// another repo? Hooks only watch, and never run a check themselves.
import { basename } from "@std/path/posix/basename";
import { unlessFailed } from "../base/errors.ts";
import { entryNames, statOf } from "../base/read.ts";
import { fold } from "../base/text.ts";
import { remove } from "../base/write.ts";
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { commandsSince, lineFile, markPath, readMark } from "../claude/shell_marks.ts";
import type { ToolCall } from "../claude/tools.ts";
import { watchesFolder } from "../evidence/checkouts/outputs.ts";
import { executorRunOf, readSession, runOf } from "../workflow/session.ts";
import { sessionFile } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type HookContext, inKnownSession } from "./shared/context.ts";
import { tieAgents, tiedSession } from "./shared/ties.ts";

/** The time from a command's end to this hook's start, at the most. */
const HOOK_DELAY_MS = 3000;

/** A line that does nothing but call `vaultgate check`, and perhaps pipe its output. */
const CHECK_CALL = /^(cd \S+ && )?vaultgate check\b([^;&\n]|>&)*$/;

/** Gives whether the line ran a check, whose result is then recorded as such. */
async function watchChecks(
  workspace: Workspace,
  payload: Payload<"PostToolUse">,
  tool: ToolCall<"shell">,
): Promise<boolean> {
  const file = lineFile(workspace, payload, tool.id);
  if (statOf(file)) {
    const { endLine } = await import("../workflow/checks/shell_lines.ts");
    await endLine(workspace, file, payload.backgroundId ? undefined : !payload.failed);
    return true;
  }
  if (CHECK_CALL.test(tool.command)) return true;
  if (entryNames(watchesFolder(workspace)).length) {
    const { claimNewFiles } = await import("../evidence/checks/watch.ts");
    const session = await tiedSession(workspace, payload, readSession(workspace, payload.session));
    const run = runOf(session, payload.agent?.id);
    await unlessFailed(() => claimNewFiles(workspace, run?.repos.length ? run.repos : undefined));
  }
  return false;
}

async function watchCommand(
  { workspace, session, payload }: HookContext<"PostToolUse">,
  isCheck: boolean,
): Promise<Reply> {
  const { tool, failed, backgroundId, durationMs } = payload;
  tieAgents(session, payload);
  const run = executorRunOf(session, payload.agent?.id);
  if (tool.kind !== "shell") return {};
  if (!run) {
    remove(markPath(workspace, payload, tool.id, tool.background));
    return {};
  }

  const mark = readMark(markPath(workspace, payload, tool.id, false));
  if (!isCheck && !tool.background && !backgroundId) {
    const { recordCommand } = await import("../evidence/checks/failed_commands.ts");
    const [cwd, mild] = [mark?.cwd ?? payload.cwd, payload.event !== "PostToolUseFailure"];
    await recordCommand(workspace, run.firstRun ?? run.id, {
      line: tool.command,
      cwd,
      failed,
      mild,
    });
  }
  // A mark is older than its command when the command waited at a permission prompt.
  const began = durationMs ? workspace.env.now().getTime() - durationMs - HOOK_DELAY_MS : 0;
  const since = commandsSince(workspace, payload, ...mark ? [Math.max(mark.at, began)] : []);
  if (since !== undefined) run.commands.push([since, workspace.env.now().getTime()]);
  if (mark && backgroundId) Deno.renameSync(mark.path, markPath(workspace, payload, tool.id, true));
  else if (mark) remove(mark.path);
  const words = fold(
    `${tool.command} ${mark?.cwd ?? ""} ${payload.cwd}`.replaceAll(workspace.root!, " "),
  );
  const named = workspace.repos.filter(({ name, path }) =>
    !run.repos.includes(name) && words.includes(fold(basename(path)))
  ).map(({ name }) => name);
  if (!named.length) return {};
  const { recordOutsideWrites } = await import("../workflow/runs/watch_commands.ts");
  const { readLedger } = await import("../ledger/events.ts");
  const plan = { id: run.plan, ledger: await readLedger(workspace, run.plan) };
  const problem = await recordOutsideWrites(workspace, run, plan, (repo) => named.includes(repo));
  return problem ? { context: `vaultgate: ${problem}` } : {};
}

export async function shellResult(
  payload: Payload<"PostToolUse">,
  open: () => Workspace,
): Promise<Reply> {
  // The gates tell of a broken config. This would repeat that after every command.
  const workspace = unlessFailed(open);
  const { tool, agent, session } = payload;
  if (!workspace || tool.kind !== "shell") return {};
  if (/master-plan/i.test(tool.command)) {
    await (await import("../workflow/authoring/record_base.ts")).recordNamedBases(
      workspace,
      tool.command,
    );
  }
  if (!statOf(sessionFile(workspace, session))) return {};
  const isCheck = await watchChecks(workspace, payload, tool);
  return agent
    ? inKnownSession(workspace, payload, (context) => watchCommand(context, isCheck))
    : {};
}
