// Says whether hooks offer notes unasked, and where the offers are recorded.
import type { Payload } from "../../claude/payload.ts";
import { OFFERED, safeName, sessionFolder } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";

export function pushesNotes({ config: { memory } }: Workspace): boolean {
  return memory.push && memory.storage !== "disabled";
}

/** The file whose keys are the notes offered to this agent, and the files that prompted them. */
export function offeredFile(workspace: Workspace, { session, agent }: Payload): string {
  return `${sessionFolder(workspace, session)}/${OFFERED}/${safeName(agent?.id ?? "main")}.json`;
}
