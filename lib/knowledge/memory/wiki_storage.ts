// The `wiki` storage kind: memory records as pages. A record's type is a tag on a concept page.
import { warnOnFailure } from "../../base/errors.ts";
import { vaultPath } from "../../base/paths.ts";
import { fold, inline } from "../../base/text.ts";
import { updateText } from "../../base/write.ts";
import { fieldText } from "../../markdown/frontmatter.ts";
import { addToSection } from "../../markdown/sections.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { WIKI } from "../records/layout.ts";
import type { Draft } from "../records/record.ts";
import { WikiEditor } from "../wiki/editor.ts";
import { type PageDraft, withValues } from "../wiki/page_text.ts";
import { refreshIndex } from "./project_index.ts";
import { openSessionNote, sessionId } from "./session_note.ts";
import { appendUpdate, NOT_LINKED } from "./writer.ts";

function pageDraft(draft: Draft, project: string): PageDraft {
  const { type, title, body, tags = [], agent, author, aliases, description, anchor, fields } =
    draft;
  return {
    kind: type === "session" ? "sessions" : "concepts",
    title,
    body,
    tags: type === "session" ? tags : [...new Set([type, ...tags])],
    aliases,
    fields: { agent, author, project, description, anchor, ...fields },
  };
}

/** The project's index lists these pages too, so that the start brief need not read the wiki. */
function finish(workspace: Workspace, wiki: WikiEditor, project: string, title: string): void {
  refreshIndex(workspace, project);
  wiki.finish("add", title);
}

function writeSessionPage(wiki: WikiEditor, project: string, stem: string, draft: Draft): string {
  return wiki.write(pageDraft(draft, project), `${WIKI}/sessions/${stem}.md`).path;
}

/** Writes a session's note as a change of its own, and gives its path from the vault. */
export function createSessionPage(
  workspace: Workspace,
  project: string,
  stem: string,
  draft: Draft,
): string {
  const wiki = new WikiEditor(workspace);
  const path = writeSessionPage(wiki, project, stem, draft);
  finish(workspace, wiki, project, stem);
  return path;
}

/** Writes the draft, and gives its path from the vault. */
export function save(workspace: Workspace, project: string, draft: Draft): string {
  const { vault, env } = workspace;
  const id = sessionId(env);
  const wiki = new WikiEditor(workspace);
  const log = id &&
    openSessionNote(
      workspace,
      id,
      draft,
      (stem, first) => writeSessionPage(wiki, project, stem, first),
    );
  if (log && draft.type === "session") {
    const { path, created } = log;
    if (!created && path.startsWith(WIKI)) {
      wiki.write({ ...pageDraft(draft, project), body: draft.body || draft.title }, path);
    } else if (!created) appendUpdate(vaultPath(vault, path), draft, env.now());
    finish(workspace, wiki, project, draft.title);
    return path;
  }
  const page = wiki.write(pageDraft(draft, project));
  if (fold(fieldText(page.note, "project")) !== fold(project)) {
    wiki.edit(page.path, (text = "") => withValues(text, "other_projects", [project]));
  }
  if (log) {
    const link = `- ${wiki.links.to(page)} — ${draft.type} — `;
    const addLink = (text = ""): string =>
      text.includes(link) ? text : addToSection(text, "Linked notes", link + inline(draft.title));
    warnOnFailure(env, NOT_LINKED, () => {
      if (log.path.startsWith(WIKI)) wiki.edit(log.path, addLink);
      else updateText(vaultPath(vault, log.path), addLink);
    });
  }
  finish(workspace, wiki, project, draft.title);
  return page.path;
}
