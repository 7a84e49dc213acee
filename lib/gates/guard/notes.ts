// An edit to a plan note. Writing a master plan attaches the session.
import { readText } from "../../base/read.ts";
import { editedText } from "../../claude/edit.ts";
import { MASTER } from "../../plans/files.ts";
import { readLedger, rulesOf } from "../../plans/ledger.ts";
import { roleOf } from "../../workflow/roles.ts";
import { withSession } from "../../workflow/session.ts";
import type { Edit } from "./context.ts";
import { noteRefusal } from "./note_rules.ts";

export async function gateNote(
  { workspace, session, payload, call }: Edit,
  id: string,
  key: string,
): Promise<string | undefined> {
  const ledger = await readLedger(workspace, id);
  const before = readText(call.path) ?? "";
  const refusal = noteRefusal({
    ledger,
    written: rulesOf(ledger, workspace.config).approvals === "written",
    key,
    before,
    after: editedText(call, before),
    role: roleOf(payload.agent),
  });
  if (refusal) return refusal;
  if (key !== MASTER || session.plans.includes(id)) return;
  await withSession(workspace, payload.session, ({ session: { plans, drafts } }) => {
    for (const list of [plans, drafts]) if (!list.includes(id)) list.push(id);
  });
}
