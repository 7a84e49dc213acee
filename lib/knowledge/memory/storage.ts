// The one interface over the kinds of storage that `memory.storage` chooses between.
import type { Workspace } from "../../workspace/workspace.ts";
import type { Draft, MemoryRecord } from "../records/record.ts";

export interface Scope {
  project?: string;
  all?: boolean;
}

export interface SessionNote {
  /** From the vault. */
  path: string;
  created: boolean;
}

/** Writers hold the lock on the memory folder. Paths are from that folder. */
export interface MemoryStorage {
  list(workspace: Workspace, scope: Scope): MemoryRecord[] | Promise<MemoryRecord[]>;
  /** Saves a record in the named project, else the caller's. It corrects the note `older`, if given. */
  save(
    workspace: Workspace,
    draft: Draft,
    project?: string,
    older?: string,
  ): Promise<{ path: string; project: string }>;
  /** Finds or makes a session's note. Absent when this kind keeps no journal. */
  startSession?(
    workspace: Workspace,
    id: string,
    project: string,
    draft: Partial<Draft>,
  ): SessionNote;
}
