// The entries that hooks and commands add to a session's note.
import { warnOnFailure } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { vaultPath } from "../../base/paths.ts";
import { maskSecrets } from "../../base/secrets.ts";
import { clip, oneLine } from "../../base/text.ts";
import { updateText } from "../../base/write.ts";
import { type Workspace, writableVault } from "../../workspace/workspace.ts";
import { PROJECTS, usesVault } from "../records/layout.ts";
import { withEvents, withSummary } from "./session_log.ts";
import { sessionId, withSubject } from "./session_note.ts";
import { knownSessionNote } from "./whereabouts.ts";

const ENTRY_LENGTH = 400;
const SUMMARY_LENGTH = 20_000;
/** A hook is waiting, so an entry is given up sooner than a note. */
const WAIT_SECONDS = 4;

interface Entry {
  /** One event, or several. Each gets a line. */
  text?: string | string[];
  /** What a compaction kept of the conversation. */
  summary?: string;
  /** How the note's title starts, if this entry starts the note. */
  title?: string;
  /** Whether the title says how the work ended, and so replaces one that vaultgate gave earlier. */
  isOutcome?: boolean;
  /** The session, when it is not the caller's. */
  session?: string;
  /** Whether the vault has gained something that its index lists. */
  reindex?: boolean;
}

function withEntry({ env }: Workspace, old: string, entry: Entry): string {
  const { text = [], summary, title, isOutcome } = entry;
  if (summary) return withSummary(old, clip(maskSecrets(env, summary), SUMMARY_LENGTH), env.now());
  const events = [text].flat().map((each) => clip(oneLine(maskSecrets(env, each)), ENTRY_LENGTH));
  return withEvents(isOutcome && title ? withSubject(old, title) : old, events, env.now());
}

/** Adds an entry. Memory never blocks the work that it records, so a failure is only a warning. */
export async function journal(workspace: Workspace, entry: Entry): Promise<void> {
  const { env, vault } = workspace;
  await warnOnFailure(env, "Cannot add to the session note.", async () => {
    const id = entry.session ?? sessionId(env);
    if (!usesVault(workspace) || !(id || entry.reindex)) return;
    await withLock(writableVault(workspace), async () => {
      const known = id && knownSessionNote(workspace, id);
      if (id) {
        const path = known ??
          await (await import("./storage.ts")).openSessionNote(workspace, id, entry.title);
        updateText(vaultPath(vault, path), (old = "") => withEntry(workspace, old, entry));
        if (entry.isOutcome && path.startsWith(PROJECTS)) {
          (await import("./project_index.ts")).refreshIndex(workspace, path.split("/")[2]);
        }
      }
      // Most entries change no index, and load none of that code.
      if (known && !entry.reindex) return;
      (await import("../records/vault_index.ts")).refreshVaultIndex(workspace);
    }, WAIT_SECONDS);
  });
}
