// Writes records into the vault, with their links and index rows. Callers hold the vault's lock.
import { warnOnFailure } from "../../base/errors.ts";
import { vaultPath } from "../../base/paths.ts";
import { isInGit, readText, statOf } from "../../base/read.ts";
import { inline } from "../../base/text.ts";
import { createNote, updateText } from "../../base/write.ts";
import { addToSection, appendSection } from "../../markdown/sections.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { REINDEX_HINT, typeFolder, TYPES } from "../records/layout.ts";
import { type Draft, freeStem, readRecord, recordText, stemOf } from "../records/record.ts";
import { isCurrent, prependRow, rebuildIndex } from "./project_index.ts";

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

/** Adds a link to a draft's note to `log`, the session's note, unless it is there. */
export function linkFromSession(
  { vault, env }: Workspace,
  log: string,
  link: string,
  draft: Draft,
): void {
  const start = `- ${link} — ${draft.type} — `;
  const addLink = (text = ""): string =>
    text.includes(start) ? text : addToSection(text, "Linked notes", start + inline(draft.title));
  warnOnFailure(
    env,
    "The note is saved, but not linked.",
    () => updateText(vaultPath(vault, log), addLink),
  );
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
  if (log) linkFromSession(workspace, log, `[[${stem}]]`, draft);
  return path;
}
