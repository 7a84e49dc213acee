// The `wiki` storage kind: memory records as pages. A record's type is a tag on a concept page.
import { rebuildIndex } from "../memory/project_index.ts";
import { type Draft, stemOf, updateOf } from "../memory/record.ts";
import {
  findSessionNote,
  rememberSessionNote,
  sessionDraft,
  sessionStem,
} from "../memory/session_note.ts";
import { appendUpdate } from "../memory/writer.ts";
import { despite } from "../vault/failure.ts";
import { fieldText } from "../vault/fields.ts";
import { vaultPath } from "../vault/paths.ts";
import { addToSection } from "../vault/sections.ts";
import { fold, inline } from "../vault/text.ts";
import type { Workspace } from "../vault/workspace.ts";
import { updateText } from "../vault/write.ts";
import { WikiEditor } from "./editor.ts";
import { WIKI } from "./layout.ts";
import type { Page } from "./page.ts";
import { type PageDraft, withValues } from "./page_text.ts";

function pageDraft(
  { type, title, body, tags = [], agent, description, anchor }: Draft,
  project: string,
): PageDraft {
  return {
    kind: type === "session" ? "sessions" : "concepts",
    title,
    body,
    tags: type === "session" ? tags : [...new Set([type, ...tags])],
    fields: { agent, project, description, anchor },
  };
}

/** The project's index lists these pages too, so that the start brief need not read the wiki. */
function finish(workspace: Workspace, wiki: WikiEditor, project: string, title: string): void {
  despite(workspace.env, "Cannot update the index.", () => rebuildIndex(workspace, project));
  wiki.finish("add", title);
}

/** The session's note. If it has none, it is made from `draft`, as a page. */
function sessionNote(
  workspace: Workspace,
  wiki: WikiEditor,
  id: string,
  project: string,
  draft: Partial<Draft> = {},
): { path: string; created: boolean } {
  const found = findSessionNote(workspace, id) ??
    wiki.pages.find(({ kind, stem }) =>
      kind === "sessions" && stem.slice("YYYY-MM-DD".length) === `_${id}`
    )?.path;
  const path = found ??
    wiki.write(
      pageDraft(sessionDraft(id, draft), project),
      `${WIKI}/sessions/${sessionStem(workspace, id)}.md`,
    ).path;
  rememberSessionNote(workspace, id, path);
  return { path, created: !found };
}

/** The same, for a hook. The caller holds the vault's lock. */
export function ensureSessionPage(
  workspace: Workspace,
  id: string,
  project: string,
  draft: Partial<Draft>,
): { path: string; created: boolean } {
  const wiki = new WikiEditor(workspace);
  const note = sessionNote(workspace, wiki, id, project, draft);
  if (note.created) finish(workspace, wiki, project, stemOf(note.path));
  return note;
}

function savePage(wiki: WikiEditor, draft: Draft, project: string): Page {
  const page = wiki.write(pageDraft(draft, project));
  if (fold(fieldText(page.note, "project")) === fold(project)) return page;
  return wiki.edit(page.path, (text = "") => withValues(text, "other_projects", [project]));
}

/** Saves a record, and gives its path from the vault. The caller holds the vault's lock. */
export function saveWikiRecord(
  workspace: Workspace,
  project: string,
  draft: Draft,
  session: string | undefined,
): string {
  const { vault, env } = workspace;
  const wiki = new WikiEditor(workspace);
  const log = session
    ? sessionNote(workspace, wiki, session, project, draft.type === "session" ? draft : {})
    : undefined;
  if (log && draft.type === "session") {
    const { path, created } = log;
    if (!created && path.startsWith(WIKI)) {
      wiki.write({ ...pageDraft(draft, project), body: draft.body || draft.title }, path);
    } else if (!created) appendUpdate(workspace, path, updateOf(draft));
    finish(workspace, wiki, project, draft.title);
    return path;
  }
  const page = savePage(wiki, draft, project);
  if (log) {
    const link = `- ${wiki.links.to(page)} — ${draft.type} — `;
    const linked = (text = ""): string =>
      text.includes(link) ? text : addToSection(text, "Linked notes", link + inline(draft.title));
    despite(
      env,
      "The note is saved, but not linked.",
      () =>
        log.path.startsWith(WIKI)
          ? wiki.edit(log.path, linked)
          : updateText(vaultPath(vault, log.path), linked),
    );
  }
  finish(workspace, wiki, project, draft.title);
  return page.path;
}
