// Writes records into the vault, with their links and index rows. Callers hold the vault's lock.
import { warnOnFailure } from "../../base/errors.ts";
import { vaultPath } from "../../base/paths.ts";
import { readText, statOf } from "../../base/read.ts";
import { inline, timestamp } from "../../base/text.ts";
import { createNote, updateText } from "../../base/write.ts";
import { addToSection, appendSection } from "../../markdown/sections.ts";
import { isInGit, type Workspace } from "../../workspace/workspace.ts";
import { REINDEX_HINT, typeFolder, TYPES } from "../records/layout.ts";
import { type Draft, freeStem, readRecord, recordText, stemOf } from "../records/record.ts";
import { isCurrent, prependRow, rebuildIndex } from "./project_index.ts";

export const NOT_LINKED = "The note is saved, but not linked.";

/** Writes a new record and its index row, and gives its path from the vault. */
export function createRecord(
  workspace: Workspace,
  project: string,
  stem: string,
  draft: Draft,
): string {
  const { vault, env } = workspace;
  const path = `${typeFolder(project, draft.type)}/${stem}.md`;
  const current = warnOnFailure(env, "Cannot read the index.", () => isCurrent(vault, project));
  createNote(
    vaultPath(vault, path),
    appendSection(recordText(draft, project, env.now()), "Related", ""),
  );
  warnOnFailure(env, `The note is saved, but not indexed. ${REINDEX_HINT}`, () => {
    if (current) prependRow(vault, readRecord(vault, path, env));
    else rebuildIndex(workspace, project);
  });
  return path;
}

/** Appends a draft to a note that has a title of its own. */
export function appendUpdate(file: string, { title, body }: Draft, now: Date): void {
  const text = [title, body].filter(Boolean).join("\n\n");
  updateText(file, (old = "") => appendSection(old, `Update ${timestamp(now)}`, text));
}

/** Saves a record, and links it from `log`, the session's note, if there is one. */
export function saveRecord(
  workspace: Workspace,
  project: string,
  draft: Draft,
  log?: string,
): string {
  const { vault, env } = workspace;
  const linked = log &&
    warnOnFailure(env, "Cannot read the session note.", () => readText(`${vault}/${log}`));
  // A link holds only the stem, so it must be the only one in its project and in its session.
  // In a shared vault, a teammate may save a note of this title today, so it gets the time too.
  const untimed = isInGit(vault) && freeStem(draft.title, env.now(), () => false);
  const isTaken = (stem: string): boolean =>
    stem === untimed || Boolean(linked?.includes(`[[${stem}]]`)) ||
    TYPES.some((type) => statOf(`${vault}/${typeFolder(project, type)}/${stem}.md`));
  const stem = freeStem(draft.title, env.now(), isTaken);
  const path = createRecord(workspace, project, stem, { ...draft, session: log && stemOf(log) });
  if (log) {
    const link = `- [[${stem}]] — ${draft.type} — ${inline(draft.title)}`;
    const addLink = (text = ""): string => addToSection(text, "Linked notes", link);
    warnOnFailure(env, NOT_LINKED, () => updateText(vaultPath(vault, log), addLink));
  }
  return path;
}
