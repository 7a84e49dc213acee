// `memory:list`, `memory:show` and `memory:index`.
import { Failure } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { isFolder, readLenient } from "../../base/read.ts";
import { fold } from "../../base/text.ts";
import { withoutMarks } from "../../markdown/layout.ts";
import { type Workspace, writableVault } from "../../workspace/workspace.ts";
import { findRecord } from "../records/find.ts";
import { indexPath } from "../records/index_rows.ts";
import { FOLDERS, memoryRoot, typeNamed, TYPES, usesVault, WIKI } from "../records/layout.ts";
import { listProjects, namedProject, projectsHere } from "../records/project.ts";
import { type MemoryRecord, readRecord } from "../records/record.ts";
import { vaultIndexPath } from "../records/vault_files.ts";
import { writeVaultIndex } from "../records/vault_index.ts";
import { recordsOf } from "../wiki/stored.ts";
import { repairWikiIndex } from "../wiki/wiki_index.ts";
import { rebuildIndex } from "./project_index.ts";

/** Text output stops here, since an agent pays for every line. `--json` has everything. */
const LISTED = 30;
const SHOWN = 20;

interface Scope {
  project?: string;
  all?: boolean;
}

/** The records of one project, else of the projects here, or of every project when those have none. */
export async function listRecords(
  workspace: Workspace,
  { project, all }: Scope,
): Promise<MemoryRecord[]> {
  const root = memoryRoot(workspace);
  if (workspace.config.memory.storage === "local") {
    return recordsOf(workspace, project ? [project] : undefined);
  }
  if (project) return recordsOf(workspace, [namedProject(root, project)]);
  const near = all ? [] : recordsOf(workspace, await projectsHere(workspace));
  return near.length ? near : recordsOf(workspace);
}

export function listText(records: MemoryRecord[], { project: wanted }: Scope): string {
  const projects = [...new Set(records.map(({ project }) => project))].filter(Boolean).sort();
  const groups = TYPES.flatMap((type) => {
    const own = records.filter((record) => record.type === type);
    const lines = own.slice(0, LISTED).map(({ stem, title, project, superseded }) => {
      const where = projects.length > 1 && project ? ` (${project})` : "";
      return `  ${stem} — ${title}${where}${superseded ? " (superseded)" : ""}`;
    });
    if (own.length > LISTED) {
      lines.push(`  ${own.length - LISTED} more. Use memory:search or --json.`);
    }
    return own.length ? [[`${FOLDERS[type]} (${own.length})`, ...lines].join("\n")] : [];
  });
  if (projects.length) groups.unshift(`Projects: ${projects.join(", ")}`);
  if (groups.length) return groups.join("\n\n");
  if (wanted) return `The project "${wanted}" has no notes. --all lists every project's.`;
  return "There are no memory notes yet.";
}

type ShownRecord = MemoryRecord & { text: string };

/** The notes of a category, of an agent, or the one note that `name` means. */
export async function showRecords(
  workspace: Workspace,
  name: string,
  scope: Scope,
): Promise<ShownRecord[]> {
  const { env } = workspace;
  const root = memoryRoot(workspace);
  const type = typeNamed(name);
  const isNote = !type && /^\d{4}-\d\d-\d\d|\/|\.md$/.test(name);
  let records = (isNote ? [] : await listRecords(workspace, scope))
    .filter((record) => type ? record.type === type : fold(record.agent) === fold(name));
  if (!records.length && !type) {
    const path = await findRecord(workspace, name);
    if (!path) {
      throw new Failure(`No category, agent or note is named "${name}". Try memory:search.`);
    }
    records = [readRecord(root, path, env)];
  }
  // A wiki page is a record once for each of its types.
  return [...new Map(records.map((record) => [record.path, record])).values()].map((record) => ({
    ...record,
    // Only the notes that are printed are read again.
    get text(): string {
      return withoutMarks(readLenient(`${root}/${record.path}`, env) ?? "");
    },
  }));
}

export function showText(records: ShownRecord[]): string {
  const blocks = records.slice(0, SHOWN).map(({ path, text }) => `==> ${path}\n${text.trimEnd()}`);
  const hidden = records.length - SHOWN;
  if (hidden > 0) blocks.push(`${hidden} older notes are not shown. Use memory:search or --json.`);
  return blocks.join("\n\n") || "There are no such notes yet.";
}

/** Rebuilds every index from the notes, and gives the paths of those that changed. */
export async function reindex(workspace: Workspace): Promise<string[]> {
  if (!usesVault(workspace)) {
    const hasWiki = isFolder(`${workspace.vault}/${WIKI}`);
    return hasWiki ? await withLock(workspace.vault, () => repairWikiIndex(workspace)) : [];
  }
  const vault = writableVault(workspace);
  return await withLock(vault, () => [
    ...listProjects(vault).filter((project) => rebuildIndex(workspace, project)).map(indexPath),
    ...repairWikiIndex(workspace),
    ...writeVaultIndex(workspace) ? [vaultIndexPath(vault)] : [],
  ]);
}
