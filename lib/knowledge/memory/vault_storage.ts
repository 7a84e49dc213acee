// The `obsidian` storage kind, a note for each record, and what it shares with the `wiki` kind.
import { requireVault, type Workspace } from "../../workspace/workspace.ts";
import { PROJECTS } from "../records/layout.ts";
import { claimProject, namedProject, projectsHere } from "../records/project.ts";
import { type Draft, draftAsUpdate, stemOf } from "../records/record.ts";
import { refreshVaultIndex } from "../records/vault_index.ts";
import { recordsOf, refreshIndex } from "./project_index.ts";
import {
  findSessionNote,
  rememberSessionNote,
  sessionDraft,
  sessionId,
  sessionStem,
} from "./session_note.ts";
import type { MemoryStorage } from "./storage.ts";
import { appendUpdate, createRecord, markSuperseded, saveRecord } from "./writer.ts";

/** How a kind of storage in the vault writes. Each gives the note's path. */
interface Writer extends Required<Pick<MemoryStorage, "startSession">> {
  write(workspace: Workspace, project: string, draft: Draft, older?: string): string;
}

export function storageInVault(
  { write, startSession }: Writer,
): Required<MemoryStorage> {
  return {
    startSession,

    /** The records of the projects here, or of every project when those have none. */
    async list(workspace, { project, all }) {
      const vault = requireVault(workspace);
      if (project) return recordsOf(workspace, [namedProject(vault, project)]);
      const near = all ? [] : recordsOf(workspace, await projectsHere(workspace));
      return near.length ? near : recordsOf(workspace);
    },

    async save(workspace, draft, named, older) {
      const { vault, config } = workspace;
      const project = named ? namedProject(vault, named) : await claimProject(workspace);
      const path = write(workspace, project, draft, older);
      if (older && older !== path) {
        markSuperseded(vault, older, path);
        // With wiki storage, the project's index lists pages too.
        if (older.startsWith(`${PROJECTS}/`)) refreshIndex(workspace, older.split("/")[2]);
        else if (config.memory.storage === "wiki") refreshIndex(workspace, project);
      }
      refreshVaultIndex(workspace);
      return { path, project };
    },
  };
}

export const vaultNotes: Required<MemoryStorage> = storageInVault({
  startSession(workspace, id, project, draft) {
    const found = findSessionNote(workspace, id);
    const path = found ??
      createRecord(
        workspace,
        project,
        sessionStem(workspace, id),
        sessionDraft(workspace, id, draft),
      );
    rememberSessionNote(workspace, id, path);
    return { path, created: !found };
  },

  write(workspace, project, draft, older) {
    const id = sessionId(workspace.env);
    const isEntry = draft.type === "session";
    const log = id
      ? vaultNotes.startSession(workspace, id, project, isEntry ? draft : { author: draft.author })
      : undefined;
    if (!log || !isEntry) {
      const supersedes = older && stemOf(older);
      return saveRecord(workspace, project, draft, log?.path, { supersedes });
    }
    if (!log.created) appendUpdate(workspace, log.path, draftAsUpdate(draft));
    return log.path;
  },
});
