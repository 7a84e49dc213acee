// Reads back the records of any kind of storage. The `wiki` kind keeps them as pages.
import { fold } from "../../base/text.ts";
import { fieldText, fieldValues, isSuperseded } from "../../markdown/frontmatter.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { memoryFolder, PROJECTS, typeNamed } from "../records/layout.ts";
import { listProjects } from "../records/project.ts";
import { type MemoryRecord, newestFirst, readRecords } from "../records/record.ts";
import { readPages } from "./page.ts";

/**
 * The pages that are records: one for each type that a page has. With `projects`, only theirs, and
 * those of no project, which agent-notes leaves.
 */
function wikiRecords(workspace: Workspace, projects?: string[]): MemoryRecord[] {
  const wanted = projects?.map(fold);
  const pages = readPages(workspace, ["concepts", "sessions"]);
  return pages.flatMap(({ path, kind, stem, title, tags, day, note }) => {
    const own = [...fieldValues(note, "project"), ...fieldValues(note, "other_projects")];
    const project = own.length ? own.find((each) => wanted?.includes(fold(each)) ?? true) : "";
    if (project === undefined) return [];
    const types = kind === "sessions"
      ? ["session" as const]
      : tags.flatMap((tag) => typeNamed(tag) ?? []);
    return [...new Set(types)].map((type) => ({
      path,
      stem,
      project,
      type,
      title,
      description: fieldText(note, "description"),
      agent: fieldText(note, "agent"),
      created: fieldText(note, "updated_at") || day,
      superseded: isSuperseded(note),
    }));
  });
}

/** The records of some projects or of all, newest first. With wiki storage, notes and pages both. */
export function recordsOf(
  workspace: Workspace,
  projects?: string[],
  storage = workspace.config.memory.storage,
): MemoryRecord[] {
  const { env, vault } = workspace;
  if (storage === "local") {
    return readRecords(memoryFolder(workspace), "", env)
      .filter(({ project }) => projects?.map(fold).includes(fold(project)) ?? true);
  }
  return (projects ?? listProjects(vault))
    .flatMap((each) => readRecords(vault, `${PROJECTS}/${each}/`, env))
    .concat(storage === "wiki" ? wikiRecords(workspace, projects) : [])
    .sort(newestFirst);
}
