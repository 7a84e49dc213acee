// Whether notes are offered unasked, and where it is kept which ones were.
import type { Payload } from "../../claude/payload.ts";
import { OFFERED, safeName, sessionFolder } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";

export function pushesNotes({ config: { memory } }: Workspace): boolean {
  return memory.push && memory.storage !== "disabled";
}

/** The file that has, as keys, each note that this agent was offered and each file that it was offered for. */
export function offeredFile(workspace: Workspace, { session, agent }: Payload): string {
  return `${sessionFolder(workspace, session)}/${OFFERED}/${safeName(agent?.id ?? "main")}.json`;
}
