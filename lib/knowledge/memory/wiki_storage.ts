// The `wiki` storage kind: memory records as pages. A record's type is a tag on a concept page.
import { fold } from "../../base/text.ts";
import { fieldText } from "../../markdown/frontmatter.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { WIKI } from "../records/layout.ts";
import type { Draft } from "../records/record.ts";
import { WikiEditor } from "../wiki/editor.ts";
import { refreshIndex } from "./project_index.ts";
import { linkFromSession } from "./writer.ts";

interface PageOptions {
  /** The name of a session's page. Without one, the title says which page is written. */
  stem?: string;
  /** The session's note, which gains a link to the page. */
  log?: string;
}

/** Writes the draft, and gives its path from the vault. */
export function savePage(
  workspace: Workspace,
  project: string,
  draft: Draft,
  { stem, log }: PageOptions,
): string {
  const { type, title, tags = [] } = draft;
  const wiki = new WikiEditor(workspace);
  const kind = type === "session" ? "sessions" : "concepts";
  const known = stem ? undefined : wiki.find(title, [kind]);
  const owner = (known && fieldText(known.note, "project")) || project;
  const others = fold(owner) === fold(project) ? [] : [project];
  const page = wiki.write({
    ...draft,
    kind,
    tags: type === "session" ? tags : [...new Set([type, ...tags])],
    fields: { project, ...draft.fields, other_projects: others },
  }, stem && `${WIKI}/sessions/${stem}.md`);
  // The project's index lists these pages too, so that the start brief need not read the wiki.
  refreshIndex(workspace, project);
  wiki.finish("add", title);
  if (log) linkFromSession(workspace, log, wiki.links.to(page), draft);
  return page.path;
}
