// An edit to a plan note. Writing a master plan attaches the session.
import { editedText } from "../claude/edit.ts";
import { MASTER, readLedger } from "../plans/folder.ts";
import { rulesOf } from "../plans/ledger.ts";
import { changeSession } from "../plans/session.ts";
import { readText } from "../vault/read.ts";
import { noteRefusal } from "./note_rules.ts";
import { gatedAgent } from "./roles.ts";
import type { Scene } from "../plans/scene.ts";

export async function gateNote(
  scene: Scene,
  id: string,
  key: string,
  path: string,
): Promise<string | undefined> {
  const { workspace, session, payload } = scene;
  const ledger = await readLedger(workspace, id);
  const before = readText(path) ?? "";
  const refusal = noteRefusal({
    ledger,
    written: rulesOf(ledger, workspace.config).approvals === "written",
    key,
    before,
    after: editedText(payload, before),
    role: payload.agent_id ? gatedAgent(payload.agent_type)?.role : undefined,
  });
  if (refusal) return refusal;
  if (key !== MASTER || session.plans.includes(id)) return;
  await changeSession(workspace, payload.session_id, ({ plans, drafts }) => {
    for (const list of [plans, drafts]) if (!list.includes(id)) list.push(id);
  });
}
