// Where memory records and the wiki live.
import { claudeHome } from "../../base/environment.ts";
import { Refusal } from "../../base/errors.ts";
import { realTarget } from "../../base/paths.ts";
import { fold, normalized } from "../../base/text.ts";
import { requireGrantable, requireVault, type Workspace } from "../../workspace/workspace.ts";

export const PROJECTS = "agent-notes/projects";
export const KNOWLEDGE = "agent-notes/knowledge";
export const WIKI = `${KNOWLEDGE}/wiki`;

/** What to do about an index that could not be written. */
export const REINDEX_HINT = 'Run "vaultgate memory:index".';

/** Each type of record, and its folder in a project. */
export const FOLDERS = {
  decision: "Decisions",
  mistake: "Mistakes",
  pattern: "Patterns",
  context: "Context",
  feedback: "Feedback",
  session: "Sessions",
} as const;

export type RecordType = keyof typeof FOLDERS;

export const TYPES = Object.keys(FOLDERS) as RecordType[];

/** The folder, from the vault, of a project's records of one type. */
export function typeFolder(project: string, type: RecordType): string {
  return `${PROJECTS}/${project}/${FOLDERS[type]}`;
}

/** The type that a word names, as a type or as its folder. */
export function typeNamed(word: string): RecordType | undefined {
  return TYPES.find((type) => type === fold(word) || fold(FOLDERS[type]) === fold(word));
}

export function requireType(word: string): RecordType {
  const type = typeNamed(word);
  if (type) return type;
  throw new Refusal(`Unknown type "${word}". The types are ${TYPES.join(", ")}.`);
}

/** The folder that memory commands write to. */
export function memoryFolder({ config, env, vault }: Workspace): string {
  return config.memory.storage === "local"
    ? requireGrantable(realTarget(`${claudeHome(env)}/agent-memory`))
    : vault;
}

/** The folder that memory commands read. Throws if it is the vault and that is missing. */
export function memoryRoot(workspace: Workspace): string {
  return workspace.config.memory.storage === "local"
    ? memoryFolder(workspace)
    : requireVault(workspace);
}

/** Whether session notes and indexes are kept in the vault. */
export function usesVault({ config }: Workspace): boolean {
  return config.memory.storage !== "local" && config.memory.storage !== "disabled";
}

/** A name as one folder: it keeps its letters, and cannot be a path or break a link. */
export function folderName(name: string): string {
  const safe = normalized(name).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}/\\:*?"<>|#^[\]]+/gu, "-")
    .replace(/^[.\s-]+|[.\s]+$/g, "");
  return [...safe].slice(0, 60).join("").trimEnd() || "unnamed";
}

/** Whether a heading is one that vaultgate adds to every record, and so says nothing about it. */
export function isStockHeading(heading: string): boolean {
  return /^(related|linked notes|update \d.*)$/i.test(heading);
}
