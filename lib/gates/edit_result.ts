// PostToolUse on edit tools. Writing a master plan records its base. A code edit is logged, so that
// a later plan reviews it, and the agent is offered the notes that cite the file.
import { realTarget } from "../base/paths.ts";
import { statOf } from "../base/read.ts";
import type { HookCall } from "../claude/hook.ts";
import type { Reply } from "../claude/reply.ts";
import { changeEditLog, readEditLog } from "../evidence/checkouts/edit_log.ts";
import { commitAt } from "../git/log.ts";
import { findWorkTree } from "../git/work_tree.ts";
import { MASTER } from "../plans/notes/files.ts";
import { discardFile } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { codeFileAt } from "./guard/code_file.ts";
import { classify } from "./guard/targets.ts";
import { notesOnFile } from "./shared/file_notes.ts";

async function logEdit(workspace: Workspace, session: string, path: string): Promise<void> {
  const code = codeFileAt(workspace, path);
  const workTree = code && findWorkTree(code.worktree ?? code.repo.path);
  if (!workTree) return;
  if (typeof readEditLog(workspace, session)[path] === "string") return;
  const head = await commitAt("HEAD", { cwd: workTree.root, env: workspace.env });
  await changeEditLog(workspace, session, (log) => log[path] ??= head ?? "");
}

export async function editResult(call: HookCall<"PostToolUse">): Promise<Reply> {
  const { workspace, payload: { tool, session } } = call;
  if (tool.kind !== "edit") return {};
  const watched = discardFile(workspace, session, tool.id);
  if (statOf(watched)) {
    const { rescueAfterCall } = await import("../evidence/safety/shell_watch.ts");
    await rescueAfterCall(workspace, watched, tool.name);
  }
  const target = classify(workspace, tool.path);
  if (target.kind !== "note") {
    await logEdit(workspace, session, realTarget(tool.path));
    return { context: await notesOnFile(call, tool.path) };
  }
  if (target.key === MASTER) {
    await (await import("../workflow/authoring/record_base.ts")).recordBase(workspace, target.plan);
  }
  return {};
}
