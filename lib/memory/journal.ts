// The entries that keep a session's note without anyone's effort.
import { despiteAsync } from "../vault/failure.ts";
import { withLock } from "../vault/lock.ts";
import { masked } from "../vault/secrets.ts";
import { clip, oneLine } from "../vault/text.ts";
import { type Workspace, writableVault } from "../vault/workspace.ts";
import { usesVault } from "./layout.ts";
import { claimProject } from "./project.ts";
import { ensureSessionNote } from "./session_log.ts";
import { sessionId } from "./session_note.ts";
import { refreshVaultIndex } from "./vault_index.ts";
import { appendUpdate } from "./writer.ts";

const ENTRY_LENGTH = 400;
/** A hook is waiting, so an entry is given up sooner than a note. */
const WAIT_SECONDS = 4;

export interface Entry {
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
  await despiteAsync(env, "Cannot add to the session note.", async () => {
    const id = session ?? sessionId(env);
    if (!usesVault(workspace) || !(id || reindex)) return;
    await withLock(writableVault(workspace), async () => {
      const note = id
        ? await ensureSessionNote(
          workspace,
          id,
          () => claimProject(workspace),
          title ? { title } : {},
        )
        : undefined;
      if (note) appendUpdate(workspace, note.path, clip(oneLine(masked(env, text)), ENTRY_LENGTH));
      if (note?.created || reindex) refreshVaultIndex(workspace);
    }, WAIT_SECONDS);
  });
}
