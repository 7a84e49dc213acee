// Writes records into the vault, with their links and index rows. Callers hold the vault's lock.
import { warnOnFailure } from "../../base/errors.ts";
import { vaultPath } from "../../base/paths.ts";
import { readText, statOf } from "../../base/read.ts";
import { inline, timestamp } from "../../base/text.ts";
import { createNote, updateText } from "../../base/write.ts";
import { withField } from "../../markdown/frontmatter.ts";
import { addToSection, appendSection } from "../../markdown/sections.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { FOLDERS, MEND, PROJECTS } from "../records/layout.ts";
import { type Draft, freeStem, readRecord, recordText, stemOf } from "../records/record.ts";
import { isCurrent, prependRow, rebuildIndex } from "./project_index.ts";
import { sessionDraft, sessionStem } from "./session_note.ts";

/** Writes a new record and its index row, and gives its path from the vault. */
function create(
  workspace: Workspace,
  project: string,
  stem: string,
  draft: Draft,
  fields: Record<string, string | undefined>,
): string {
  const { vault, env } = workspace;
  const path = `${PROJECTS}/${project}/${FOLDERS[draft.type]}/${stem}.md`;
  const current = warnOnFailure(env, "Cannot read the index.", () => isCurrent(vault, project));
  createNote(vaultPath(vault, path), recordText(draft, env.now(), { project, ...fields }));
  warnOnFailure(env, `The note is saved, but not indexed. ${MEND}`, () => {
    if (current) prependRow(vault, readRecord(vault, path, env));
    else rebuildIndex(workspace, project);
  });
  return path;
}

/** Starts a session's note, and gives its path from the vault. */
export function createSessionNote(
  workspace: Workspace,
  project: string,
  id: string,
  draft: Partial<Draft>,
): string {
  return create(workspace, project, sessionStem(workspace, id), sessionDraft(id, draft), {});
}

export function appendUpdate({ vault, env }: Workspace, path: string, text: string): void {
  updateText(
    vaultPath(vault, path),
    (old = "") => appendSection(old, `Update ${timestamp(env.now())}`, text),
  );
}

/** Saves a record, and links it from `log`, the session's note, if there is one. */
export function saveRecord(
  workspace: Workspace,
  project: string,
  draft: Draft,
  log: string | undefined,
  fields: Record<string, string | undefined> = {},
): string {
  const { vault, env } = workspace;
  const linked = log &&
    warnOnFailure(env, "Cannot read the session note.", () => readText(`${vault}/${log}`));
  // A link holds only the stem, so it must be the only one in its project and in its session.
  const stem = freeStem(
    draft.title,
    env.now(),
    (stem) =>
      Boolean(linked?.includes(`[[${stem}]]`)) ||
      Object.values(FOLDERS).some((folder) =>
        statOf(`${vault}/${PROJECTS}/${project}/${folder}/${stem}.md`)
      ),
  );
  const path = create(workspace, project, stem, draft, { session: log && stemOf(log), ...fields });
  if (log) {
    const link = `- [[${stem}]] — ${draft.type} — ${inline(draft.title)}`;
    warnOnFailure(
      env,
      "The note is saved, but not linked.",
      () =>
        updateText(vaultPath(vault, log), (text = "") => addToSection(text, "Linked notes", link)),
    );
  }
  return path;
}

/** Marks an older note, given from `root`, as corrected by a newer one. */
export function markSuperseded(root: string, older: string, newer: string): void {
  updateText(
    vaultPath(root, older),
    (text = "") => withField(text, "superseded_by", stemOf(newer)),
  );
}
