// The `wiki` storage kind: memory records as pages. A record's type is a tag on a concept page.
import { warnOnFailure } from "../../base/errors.ts";
import { vaultPath } from "../../base/paths.ts";
import { fold, inline } from "../../base/text.ts";
import { updateText } from "../../base/write.ts";
import { fieldText } from "../../markdown/frontmatter.ts";
import { addToSection } from "../../markdown/sections.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Draft, draftAsUpdate, stemOf } from "../records/record.ts";
import { WikiEditor } from "../wiki/editor.ts";
import { WIKI } from "../wiki/layout.ts";
import type { Page } from "../wiki/page.ts";
import { type PageDraft, withValues } from "../wiki/page_text.ts";
import { refreshIndex } from "./project_index.ts";
import {
  findSessionNote,
  rememberSessionNote,
  sessionDraft,
  sessionId,
  sessionStem,
} from "./session_note.ts";
import type { MemoryStorage, SessionNote } from "./storage.ts";
import { storageInVault, vaultNotes } from "./vault_storage.ts";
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

/** The session's note. If it has none, it is made from `draft`, as a page. */
function sessionNote(
  workspace: Workspace,
  wiki: WikiEditor,
  id: string,
  project: string,
  draft: Partial<Draft>,
): SessionNote {
  const found = findSessionNote(workspace, id) ??
    wiki.pages.find(({ kind, stem }) =>
      kind === "sessions" && stem.slice("YYYY-MM-DD".length) === `_${id}`
    )?.path;
  const newPath = `${WIKI}/sessions/${sessionStem(workspace, id)}.md`;
  const path = found ??
    wiki.write(pageDraft(sessionDraft(workspace, id, draft), project), newPath).path;
  rememberSessionNote(workspace, id, path);
  return { path, created: !found };
}

function startSession(
  workspace: Workspace,
  id: string,
  project: string,
  draft: Partial<Draft>,
): SessionNote {
  // The editor reads the whole wiki, so it is opened only when the note may have to be made.
  if (findSessionNote(workspace, id)) return vaultNotes.startSession(workspace, id, project, draft);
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

function write(workspace: Workspace, project: string, draft: Draft): string {
  const { vault, env } = workspace;
  const id = sessionId(env);
  const isEntry = draft.type === "session";
  const wiki = new WikiEditor(workspace);
  const log = id &&
    sessionNote(workspace, wiki, id, project, isEntry ? draft : { author: draft.author });
  if (log && isEntry) {
    const { path, created } = log;
    if (!created && path.startsWith(WIKI)) {
      wiki.write({ ...pageDraft(draft, project), body: draft.body || draft.title }, path);
    } else if (!created) appendUpdate(workspace, path, draftAsUpdate(draft));
    finish(workspace, wiki, project, draft.title);
    return path;
  }
  const page = savePage(wiki, draft, project);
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

export const wikiPages: MemoryStorage = storageInVault({ write, startSession });
