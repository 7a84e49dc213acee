// An edit to a plan note. Writing a master plan attaches the session.
import { Refusal } from "../../base/errors.ts";
import { readText } from "../../base/read.ts";
import { editedText } from "../../claude/edit.ts";
import type { Payload } from "../../claude/payload.ts";
import type { Reply } from "../../claude/reply.ts";
import type { ToolCall } from "../../claude/tools.ts";
import { noteHistory, rulesOf } from "../../ledger/history.ts";
import { MASTER } from "../../plans/notes/files.ts";
import { readHistory } from "../../plans/store/histories.ts";
import { roleOf } from "../../workflow/runs/roles.ts";
import { withSession } from "../../workflow/session.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { sessionOf } from "./context.ts";
import { noteRefusal } from "./note_rules.ts";
import type { Target } from "./targets.ts";

export async function guardNote(
  workspace: Workspace,
  payload: Payload,
  call: ToolCall<"edit">,
  { plan: id, key }: Extract<Target, { kind: "note" }>,
): Promise<Reply> {
  const session = await sessionOf(workspace, payload);
  const history = await readHistory(workspace, id);
  const before = readText(call.path) ?? "";
  const refusal = noteRefusal({
    isFrozen: noteHistory(history, key).covers !== undefined,
    written: rulesOf(history, workspace.config).approvals === "written",
    key,
    before,
    after: editedText(call, before),
    role: roleOf(payload.agent),
  });
  if (refusal) throw new Refusal(`Cannot edit "${call.path}": ${refusal}`);
  if (key !== MASTER || session.plans.includes(id)) return {};
  await withSession(workspace, payload.session, ({ session: { plans, drafts } }) => {
    for (const list of [plans, drafts]) if (!list.includes(id)) list.push(id);
  });
  return {};
}
