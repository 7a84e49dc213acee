// The entries that hooks and commands add to a session's note.
import { warnOnFailure } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { vaultPath } from "../../base/paths.ts";
import { maskSecrets } from "../../base/secrets.ts";
import { clip, oneLine } from "../../base/text.ts";
import { updateText } from "../../base/write.ts";
import { type Workspace, writableVault } from "../../workspace/workspace.ts";
import { PROJECTS, usesVault } from "../records/layout.ts";
import { claimProject } from "../records/project.ts";
import type { Draft } from "../records/record.ts";
import { refreshVaultIndex } from "../records/vault_index.ts";
import { refreshIndex } from "./project_index.ts";
import { withEvents, withSummary } from "./session_log.ts";
import { sessionId, sessionTitle, withSubject } from "./session_note.ts";
import { startSession } from "./storage.ts";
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

/** The path of the session's note, which is started if there is none. */
async function openNote(workspace: Workspace, id: string, subject?: string): Promise<string> {
  const { personOf } = await import("../../workspace/person.ts");
  const title = sessionTitle(workspace, id, subject);
  const draft: Draft = { type: "session", title, body: "", author: await personOf(workspace) };
  return (await startSession(workspace, id, await claimProject(workspace), draft)).path;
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
      if (!id) return refreshVaultIndex(workspace);
      const known = knownSessionNote(workspace, id);
      const path = known ?? await openNote(workspace, id, entry.title);
      updateText(vaultPath(vault, path), (old = "") => withEntry(workspace, old, entry));
      if (entry.isOutcome && path.startsWith(PROJECTS)) refreshIndex(workspace, path.split("/")[2]);
      if (!known || entry.reindex) refreshVaultIndex(workspace);
    }, WAIT_SECONDS);
  });
}
