// After each shell command. Only an executor's is of interest: did it run the step's check, and
// did it write in another repo? Hooks only watch, and never run the check themselves.
import { remove } from "../base/write.ts";
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { roleOf } from "../workflow/roles.ts";
import { executorRunOf } from "../workflow/session.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type HookContext, inKnownSession } from "./shared/context.ts";
import { commandsSince, markPath, readMark } from "./shared/shell_marks.ts";

/** The time from a command's end to this hook's start, at the most. */
const HOOK_DELAY_MS = 3000;

async function watchCommand(
  { workspace, session, payload }: HookContext<"PostToolUse">,
): Promise<Reply> {
  const { tool, failed, backgroundId, durationMs } = payload;
  const run = executorRunOf(session, payload.agent?.id);
  if (!run || tool.kind !== "shell") return {};
  const { recordCheck, recordOutsideWrites } = await import("../workflow/watch_commands.ts");
  const mark = readMark(markPath(workspace, payload, tool.id, false));
  if (!tool.background && !backgroundId) {
    const cwd = mark?.cwd ?? payload.cwd;
    await recordCheck(workspace, run, { command: tool.command, cwd, failed });
  }
  // A mark is older than its command when the command waited at a permission prompt.
  const began = durationMs ? workspace.env.now().getTime() - durationMs - HOOK_DELAY_MS : 0;
  const since = commandsSince(workspace, payload, ...mark ? [Math.max(mark.at, began)] : []);
  const problem = since !== undefined && await recordOutsideWrites(workspace, run, since);
  if (mark && backgroundId) Deno.renameSync(mark.path, markPath(workspace, payload, tool.id, true));
  else if (mark) remove(mark.path);
  return problem ? { context: `vaultgate: ${problem}` } : {};
}

export function shellResult(
  payload: Payload<"PostToolUse">,
  open: () => Workspace,
): Reply | Promise<Reply> {
  return roleOf(payload.agent) === "executor" ? inKnownSession(open(), payload, watchCommand) : {};
}
