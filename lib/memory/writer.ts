// Writes records into the vault, with their links and index rows. Callers hold the vault's lock.
import { despite } from "../vault/failure.ts";
import { withField } from "../vault/fields.ts";
import { load } from "../vault/lazy.ts";
import { vaultPath } from "../vault/paths.ts";
import { readText, statOf } from "../vault/read.ts";
import { addToSection, appendSection } from "../vault/sections.ts";
import { inline, timestamp } from "../vault/text.ts";
import type { Workspace } from "../vault/workspace.ts";
import { createNote, updateText } from "../vault/write.ts";
import { FOLDERS, PROJECTS } from "./layout.ts";
import { isCurrent, prependRow, rebuildIndex } from "./project_index.ts";
import { type Draft, freeStem, readRecord, recordText, stemOf } from "./record.ts";
import { findSessionNote, rememberSessionNote } from "./session_note.ts";
import { writeVaultIndex } from "./vault_index.ts";

const MEND = 'Run "vaultgate memory:index".';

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

export function refreshVaultIndex(workspace: Workspace): void {
  despite(
    workspace.env,
    `Cannot update the vault's index. ${MEND}`,
    () => writeVaultIndex(workspace),
  );
}

/** The session's note, made from `draft` if it has none. */
export async function ensureSessionNote(
  workspace: Workspace,
  id: string,
  project: () => string | Promise<string>,
  draft: Partial<Draft> = {},
): Promise<{ path: string; created: boolean }> {
  const found = findSessionNote(workspace, id);
  if (!found && workspace.config.memory.storage === "wiki") {
    const { ensureSessionPage } = await load<typeof import("../wiki/records.ts")>("wiki/records");
    return ensureSessionPage(workspace, id, await project(), draft);
  }
  const stem = `${timestamp(workspace.env.now()).slice(0, 10)}_${id}`;
  const whole: Draft = { title: `Session ${id.slice(0, 8)}`, body: "", ...draft, type: "session" };
  const path = found ?? create(workspace, await project(), stem, whole, {});
  despite(
    workspace.env,
    "Cannot remember the session note.",
    () => rememberSessionNote(workspace, id, path),
  );
  return { path, created: !found };
}

export function appendUpdate({ vault, env }: Workspace, path: string, text: string): void {
  updateText(
    vaultPath(vault, path),
    (old = "") => appendSection(old, `Update ${timestamp(env.now())}`, text),
  );
}

/** Saves a record, and links it from the session's note if there is a session. */
export async function saveRecord(
  workspace: Workspace,
  project: string,
  draft: Draft,
  session: string | undefined,
  fields: Record<string, string | undefined> = {},
): Promise<string> {
  const { vault, env } = workspace;
  const log = session && (await ensureSessionNote(workspace, session, () => project)).path;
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
