// Writes to the kind of storage that `memory.storage` chooses. Callers hold the memory folder's lock.
// Hooks use this, so the wiki's code is loaded only when it is in use.
import { warnOnFailure } from "../../base/errors.ts";
import { vaultPath } from "../../base/paths.ts";
import { entryNames, statOf } from "../../base/read.ts";
import { createNote, updateText, writeFile } from "../../base/write.ts";
import { withField } from "../../markdown/field_lines.ts";
import { notePaths } from "../../markdown/note_files.ts";
import { personOf } from "../../workspace/person.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { folderName, memoryFolder, PROJECTS, typeFolder, WIKI } from "../records/layout.ts";
import { claimProject, listProjects, namedProject, projectOf } from "../records/project.ts";
import { type Draft, freeStem, recordText, stemOf } from "../records/record.ts";
import { refreshVaultIndex } from "../records/vault_index.ts";
import { refreshIndex } from "./project_index.ts";
import { withUpdate } from "./session_log.ts";
import { sessionId, sessionStem, sessionTitle } from "./session_note.ts";
import { knownSessionNote, sessionPathFile } from "./whereabouts.ts";
import { createRecord, saveRecord } from "./writer.ts";

interface SaveOptions {
  /** The default is the caller's project. */
  project?: string;
  /** The note that the new one corrects, from the memory folder. */
  older?: string;
}

function findSessionNote({ vault, env, config }: Workspace, id: string): string | undefined {
  const folders = listProjects(vault).map((project) => typeFolder(project, "session"));
  if (config.memory.storage === "wiki") folders.push(`${WIKI}/sessions`);
  return folders.values().flatMap((folder) => notePaths(vault, env, `${folder}/`))
    .find((path) => stemOf(path).slice("YYYY-MM-DD".length) === `_${id}`);
}

/**
 * Gives the session's note, with its path from the vault. If there is none, it is written: from
 * `draft` if that is a session's entry, and otherwise with only a title and the draft's author.
 */
export async function startSession(
  workspace: Workspace,
  id: string,
  project: string,
  draft: Draft,
): Promise<{ path: string; created: boolean }> {
  const known = knownSessionNote(workspace, id);
  if (known) return { path: known, created: false };
  const found = findSessionNote(workspace, id);
  const stem = sessionStem(workspace, id);
  const first: Draft = draft.type === "session"
    ? draft
    : { type: "session", title: sessionTitle(workspace, id), body: "", author: draft.author };
  const create = async (): Promise<string> =>
    workspace.config.memory.storage === "wiki"
      ? (await import("./wiki_storage.ts")).savePage(workspace, project, first, { stem })
      : createRecord(workspace, project, stem, first);
  const path = found ?? await create();
  const remember = (): void => writeFile(sessionPathFile(workspace, id), path);
  warnOnFailure(workspace.env, "Cannot remember the session note.", remember);
  return { path, created: !found };
}

/** The path of the session's note, which is started if there is none. */
export async function openSessionNote(
  workspace: Workspace,
  id: string,
  subject?: string,
): Promise<string> {
  const title = sessionTitle(workspace, id, subject);
  const draft: Draft = { type: "session", title, body: "", author: await personOf(workspace) };
  return (await startSession(workspace, id, await claimProject(workspace), draft)).path;
}

async function chooseProject(workspace: Workspace, named?: string): Promise<string> {
  if (workspace.config.memory.storage === "local") return named ?? await projectOf(workspace);
  return named ? namedProject(workspace.vault, named) : claimProject(workspace);
}

function appendUpdate(file: string, { title, body }: Draft, now: Date): void {
  updateText(file, (text = "") => withUpdate(text, title, body, now));
}

/** The `local` kind has plain files, a folder for each agent, with no links and no indexes. */
function saveLocally(workspace: Workspace, project: string, draft: Draft): string {
  const root = memoryFolder(workspace);
  const now = workspace.env.now();
  const folder = folderName(draft.agent ?? "shared");
  const id = draft.type === "session" ? sessionId(workspace.env) : undefined;
  const log = id && entryNames(`${root}/${folder}`).find((name) => name.endsWith(`_${id}.md`));
  const isTaken = (stem: string): boolean => statOf(`${root}/${folder}/${stem}.md`) !== undefined;
  const stem = id ? sessionStem(workspace, id) : freeStem(draft.title, now, isTaken);
  const path = `${folder}/${log || `${stem}.md`}`;
  if (log) appendUpdate(vaultPath(root, path), draft, now);
  else createNote(vaultPath(root, path), recordText(draft, project, now));
  return path;
}

async function saveInVault(workspace: Workspace, project: string, draft: Draft): Promise<string> {
  const { vault, env, config } = workspace;
  const id = sessionId(env);
  const log = id ? await startSession(workspace, id, project, draft) : undefined;
  if (log && draft.type === "session") {
    if (log.created) return log.path;
    if (log.path.startsWith(WIKI)) {
      const { savePage } = await import("./wiki_storage.ts");
      const entry = { ...draft, body: draft.body || draft.title };
      return savePage(workspace, project, entry, { stem: stemOf(log.path) });
    }
    appendUpdate(vaultPath(vault, log.path), draft, env.now());
    return log.path;
  }
  if (config.memory.storage !== "wiki") return saveRecord(workspace, project, draft, log?.path);
  const { savePage } = await import("./wiki_storage.ts");
  return savePage(workspace, project, draft, { log: log?.path });
}

/** Saves a record, and gives its project and its path from the memory folder. */
export async function saveDraft(
  workspace: Workspace,
  draft: Draft,
  { project: named, older }: SaveOptions = {},
): Promise<{ path: string; project: string }> {
  const { storage } = workspace.config.memory;
  const project = await chooseProject(workspace, named);
  const save = storage === "local" ? saveLocally : saveInVault;
  const fields = { ...draft.fields, supersedes: older && stemOf(older) };
  const path = await save(workspace, project, { ...draft, fields });
  if (older && older !== path) {
    const mark = (text = ""): string => withField(text, "superseded_by", stemOf(path));
    updateText(vaultPath(memoryFolder(workspace), older), mark);
    // With wiki storage, the project's index lists pages too.
    if (older.startsWith(`${PROJECTS}/`)) refreshIndex(workspace, older.split("/")[2]);
    else if (storage === "wiki") refreshIndex(workspace, project);
  }
  if (storage !== "local") refreshVaultIndex(workspace);
  return { path, project };
}
