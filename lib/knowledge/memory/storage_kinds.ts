import type { Workspace } from "../../workspace/workspace.ts";
import type { MemoryStorage } from "./storage.ts";
import { vaultNotes } from "./vault_storage.ts";

/** Hooks use it, so a kind is loaded only when it is the one in use. */
export async function storageOf({ config }: Workspace): Promise<MemoryStorage> {
  switch (config.memory.storage) {
    case "obsidian":
      return vaultNotes;
    case "wiki":
      return (await import("./wiki_storage.ts")).wikiPages;
    case "local":
      return (await import("./local_storage.ts")).localNoteFiles;
    case "disabled":
      // What the vault already holds can still be read.
      return { ...vaultNotes, startSession: undefined };
  }
}
