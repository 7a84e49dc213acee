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

/** Adds an entry. Memory never blocks the work that it records, so a failure is only a warning. */
export async function journal(
  workspace: Workspace,
  { text = [], summary, title, isOutcome, session, reindex }: Entry,
): Promise<void> {
  const { env } = workspace;
  await warnOnFailure(env, "Cannot add to the session note.", async () => {
    const id = session ?? sessionId(env);
    if (!usesVault(workspace) || !(id || reindex)) return;
    await withLock(writableVault(workspace), async () => {
      const known = id && knownSessionNote(workspace, id);
      let note = known ? { path: known, created: false } : undefined;
      if (id && !note) {
        const { personOf } = await import("../../workspace/person.ts");
        const draft: Draft = {
          type: "session",
          title: sessionTitle(workspace, id, title),
          body: "",
          author: await personOf(workspace),
        };
        note = await startSession(workspace, id, await claimProject(workspace), draft);
      }
      const events = [text].flat().map((each) =>
        clip(oneLine(maskSecrets(env, each)), ENTRY_LENGTH)
      );
      const withEntry = (old = ""): string =>
        summary
          ? withSummary(old, clip(maskSecrets(env, summary), SUMMARY_LENGTH), env.now())
          : withEvents(old, events, env.now());
      const retitle = (text: string): string => isOutcome ? withSubject(text, title!) : text;
      if (note) updateText(vaultPath(workspace.vault, note.path), (old) => retitle(withEntry(old)));
      if (note && isOutcome && note.path.startsWith(`${PROJECTS}/`)) {
        refreshIndex(workspace, note.path.split("/")[2]);
      }
      if (note?.created || reindex) refreshVaultIndex(workspace);
    }, WAIT_SECONDS);
  });
}
