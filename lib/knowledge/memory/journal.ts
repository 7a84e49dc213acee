// The entries that hooks and commands add to a session's note.
import { warnOnFailure } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { masked } from "../../base/secrets.ts";
import { clip, oneLine } from "../../base/text.ts";
import { type Workspace, writableVault } from "../../workspace/workspace.ts";
import { claimProject } from "../records/project.ts";
import { refreshVaultIndex } from "../records/vault_index.ts";
import { knownSessionNote, sessionId } from "./session_note.ts";
import { storageOf } from "./storage_kinds.ts";
import { appendUpdate } from "./writer.ts";

const ENTRY_LENGTH = 400;
/** A hook is waiting, so an entry is given up sooner than a note. */
const WAIT_SECONDS = 4;

interface Entry {
  text: string;
  /** The note's title, if this entry starts it. */
  title?: string;
  /** The session, when it is not the caller's. */
  session?: string;
  /** Whether the vault has gained something that its index lists. */
  reindex?: boolean;
}

/** Adds an entry. Memory never blocks the work that it records, so a failure is only a warning. */
export async function journal(
  workspace: Workspace,
  { text, title, session, reindex }: Entry,
): Promise<void> {
  const { env } = workspace;
  await warnOnFailure(env, "Cannot add to the session note.", async () => {
    const id = session ?? sessionId(env);
    const { startSession } = await storageOf(workspace);
    if (!startSession || !(id || reindex)) return;
    await withLock(writableVault(workspace), async () => {
      const known = id && knownSessionNote(workspace, id);
      let note = known ? { path: known, created: false } : undefined;
      if (id && !note) {
        note = startSession(workspace, id, await claimProject(workspace), title ? { title } : {});
      }
      if (note) appendUpdate(workspace, note.path, clip(oneLine(masked(env, text)), ENTRY_LENGTH));
      if (note?.created || reindex) refreshVaultIndex(workspace);
    }, WAIT_SECONDS);
  });
}
