// A session's note, made where the storage kind keeps it. Callers hold the vault's lock.
import { load } from "../vault/lazy.ts";
import type { Workspace } from "../vault/workspace.ts";
import type { Draft } from "./record.ts";
import { findSessionNote, rememberSessionNote } from "./session_note.ts";
import { createSessionNote } from "./writer.ts";

/** The session's note, made from `draft` if it has none. */
export async function ensureSessionNote(
  workspace: Workspace,
  id: string,
  project: () => string | Promise<string>,
  draft: Partial<Draft> = {},
): Promise<{ path: string; created: boolean }> {
  const found = findSessionNote(workspace, id);
  if (!found && workspace.config.memory.storage === "wiki") {
    const { ensureSessionPage } = await load<typeof import("../wiki/records.ts")>("wiki/records");
    return ensureSessionPage(workspace, id, await project(), draft);
  }
  const path = found ?? createSessionNote(workspace, await project(), id, draft);
  rememberSessionNote(workspace, id, path);
  return { path, created: !found };
}

/** The path of the note that a new record is linked from, if there is a session. */
export async function linkingNote(
  workspace: Workspace,
  id: string | undefined,
  project: string,
): Promise<string | undefined> {
  return id ? (await ensureSessionNote(workspace, id, () => project)).path : undefined;
}
