// The ConfigChange gate: no settings change switches the gates off mid-plan.
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { settingsFiles } from "../claude/settings.ts";
import { disarming } from "../install/tamper.ts";
import { readSession } from "../plans/session.ts";
import { isOpen } from "../plans/state.ts";
import { attachedStates } from "../plans/store.ts";
import { CONFIG_LIMIT, readText } from "../vault/read.ts";
import type { Workspace } from "../vault/workspace.ts";

function causeIn(workspace: Workspace, path: string): string | undefined {
  return disarming(workspace, path, readText(path, CONFIG_LIMIT) ?? "{}");
}

export async function gateSettings(workspace: Workspace, payload: Payload): Promise<Reply> {
  const path = payload.file_path;
  if (!path.endsWith(".json")) return {};
  const cause = causeIn(workspace, path);
  if (!cause) return {};
  const session = readSession(workspace, payload.session_id);
  const open = (await attachedStates(workspace, session)).find(isOpen);
  if (!open && !workspace.config.strict) return {};
  return { refuse: `vaultgate: this session ignores the change to "${path}", because ${cause}.` };
}

/**
 * A warning for each settings file that would disarm a new session. A refused change stays on disk,
 * and the client does not show the refusal, so Stop shows this.
 */
export function disarmedOnDisk(workspace: Workspace): string[] {
  return Object.values(settingsFiles(workspace.root!, workspace.env)).flatMap((path) => {
    const cause = causeIn(workspace, path);
    return cause ? [`New sessions will have no gates until "${path}" is mended: ${cause}.`] : [];
  });
}
