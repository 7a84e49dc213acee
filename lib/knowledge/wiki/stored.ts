// Reads back the records that the `wiki` storage kind keeps as pages.
import { fold } from "../../base/text.ts";
import { fieldText, fieldValues, isSuperseded } from "../../markdown/frontmatter.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { typeNamed } from "../records/layout.ts";
import type { MemoryRecord } from "../records/record.ts";
import { readPages } from "./page.ts";

/**
 * The pages that are records: one for each type that a page has. With `projects`, only theirs, and
 * those of no project, which agent-notes leaves.
 */
export function wikiRecords(workspace: Workspace, projects?: string[]): MemoryRecord[] {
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
