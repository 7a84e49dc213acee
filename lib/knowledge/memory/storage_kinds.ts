import type { Config } from "../../workspace/config.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { localFiles } from "./local_storage.ts";
import type { MemoryStorage } from "./storage.ts";
import { vaultNotes } from "./vault_storage.ts";
import { wikiPages } from "./wiki_storage.ts";

const KINDS: Record<Config["memory"]["storage"], MemoryStorage> = {
  obsidian: vaultNotes,
  wiki: wikiPages,
  local: localFiles,
  // What the vault already holds can still be read.
  disabled: { ...vaultNotes, startSession: undefined },
};

export function storageOf({ config }: Workspace): MemoryStorage {
  return KINDS[config.memory.storage];
}
