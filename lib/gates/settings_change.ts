// The ConfigChange gate: no settings change switches the gates off mid-plan.
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { disarming } from "../install/tamper.ts";
import { attachedStates } from "../plans/attached.ts";
import { readSession } from "../plans/session.ts";
import { isOpen } from "../plans/state.ts";
import { CONFIG_LIMIT, readText } from "../vault/read.ts";
import type { Workspace } from "../vault/workspace.ts";

export async function gateSettings(workspace: Workspace, payload: Payload): Promise<Reply> {
  const path = payload.file_path;
  if (!path.endsWith(".json")) return {};
  const cause = disarming(workspace, path, readText(path, CONFIG_LIMIT) ?? "{}");
  if (!cause) return {};
  const session = readSession(workspace, payload.session_id);
  const open = (await attachedStates(workspace, session)).find(isOpen);
  if (!open && !workspace.config.strict) return {};
  const message = `vaultgate: this session ignores the change to "${path}", because ${cause}. ` +
    "Undo it, or new sessions will start with no gates.";
  return { refuse: message, notice: message };
}
