// Writes records into the vault, with their links and index rows. Callers hold the vault's lock.
import { warnOnFailure } from "../../base/errors.ts";
import { vaultPath } from "../../base/paths.ts";
import { readText, statOf } from "../../base/read.ts";
import { inline, timestamp } from "../../base/text.ts";
import { createNote, updateText } from "../../base/write.ts";
import { withField } from "../../markdown/frontmatter.ts";
import { addToSection, appendSection } from "../../markdown/sections.ts";
import type { Workspace } from "../../workspace/workspace.ts";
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
  fields: Record<string, string | undefined> = {},
): string {
  const { vault, env } = workspace;
  const path = `${typeFolder(project, draft.type)}/${stem}.md`;
  const current = warnOnFailure(env, "Cannot read the index.", () => isCurrent(vault, project));
  createNote(vaultPath(vault, path), recordText(draft, env.now(), { project, ...fields }));
  warnOnFailure(env, `The note is saved, but not indexed. ${REINDEX_HINT}`, () => {
    if (current) prependRow(vault, readRecord(vault, path, env));
    else rebuildIndex(workspace, project);
  });
  return path;
}

export function appendUpdate({ vault, env }: Workspace, path: string, text: string): void {
  const heading = `Update ${timestamp(env.now())}`;
  updateText(vaultPath(vault, path), (old = "") => appendSection(old, heading, text));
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
  const isTaken = (stem: string): boolean =>
    Boolean(linked?.includes(`[[${stem}]]`)) ||
    TYPES.some((type) => statOf(`${vault}/${typeFolder(project, type)}/${stem}.md`));
  const stem = freeStem(draft.title, env.now(), isTaken);
  const session = log && stemOf(log);
  const path = createRecord(workspace, project, stem, draft, { session, ...fields });
  if (log) {
    const link = `- [[${stem}]] — ${draft.type} — ${inline(draft.title)}`;
    const addLink = (text = ""): string => addToSection(text, "Linked notes", link);
    warnOnFailure(env, NOT_LINKED, () => updateText(vaultPath(vault, log), addLink));
  }
  return path;
}

/** Marks an older note, given from `root`, as corrected by a newer one. */
export function markSuperseded(root: string, older: string, newer: string): void {
  const mark = (text = ""): string => withField(text, "superseded_by", stemOf(newer));
  updateText(vaultPath(root, older), mark);
}
