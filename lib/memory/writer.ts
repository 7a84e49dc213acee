// Writes records into the vault, with their links and index rows. Callers hold the vault's lock.
import { despite } from "../vault/failure.ts";
import { withField } from "../vault/fields.ts";
import { vaultPath } from "../vault/paths.ts";
import { readText, statOf } from "../vault/read.ts";
import { addToSection, appendSection } from "../vault/sections.ts";
import { inline, timestamp } from "../vault/text.ts";
import type { Workspace } from "../vault/workspace.ts";
import { createNote, updateText } from "../vault/write.ts";
import { FOLDERS, MEND, PROJECTS } from "./layout.ts";
import { isCurrent, prependRow, rebuildIndex } from "./project_index.ts";
import { type Draft, freeStem, readRecord, recordText, stemOf } from "./record.ts";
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
  const current = despite(env, "Cannot read the index.", () => isCurrent(vault, project));
  createNote(vaultPath(vault, path), recordText(draft, env.now(), { project, ...fields }));
  despite(env, `The note is saved, but not indexed. ${MEND}`, () => {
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
    despite(env, "Cannot read the session note.", () => readText(`${vault}/${log}`));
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
    despite(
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
