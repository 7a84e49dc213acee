// Writes to the kind of storage that `memory.storage` chooses. Callers hold the memory folder's lock.
// Hooks use this, so the code for a kind other than `obsidian` is loaded only when it is in use.
import { vaultPath } from "../../base/paths.ts";
import { updateText } from "../../base/write.ts";
import { withField } from "../../markdown/frontmatter.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { memoryFolder, PROJECTS } from "../records/layout.ts";
import { claimProject, namedProject, projectOf } from "../records/project.ts";
import { type Draft, stemOf } from "../records/record.ts";
import { refreshVaultIndex } from "../records/vault_index.ts";
import { refreshIndex } from "./project_index.ts";
import { openSessionNote, sessionId, type SessionNote } from "./session_note.ts";
import { appendUpdate, createRecord, saveRecord } from "./writer.ts";

interface SaveOptions {
  /** The default is the caller's project. */
  project?: string;
  /** The note that the new one corrects, from the memory folder. */
  older?: string;
}

/** Finds or starts a session's note in the vault. */
export async function startSession(
  workspace: Workspace,
  id: string,
  project: string,
  draft: Draft,
): Promise<SessionNote> {
  const create = workspace.config.memory.storage === "wiki"
    ? (await import("./wiki_storage.ts")).createSessionPage
    : createRecord;
  return openSessionNote(
    workspace,
    id,
    draft,
    (stem, first) => create(workspace, project, stem, first),
  );
}

async function chooseProject(workspace: Workspace, named?: string): Promise<string> {
  if (workspace.config.memory.storage === "local") return named ?? await projectOf(workspace);
  return named ? namedProject(workspace.vault, named) : claimProject(workspace);
}

async function writeNote(workspace: Workspace, project: string, draft: Draft): Promise<string> {
  const { vault, env, config: { memory: { storage } } } = workspace;
  if (storage === "wiki" || storage === "local") {
    const { save } =
      await (storage === "wiki" ? import("./wiki_storage.ts") : import("./local_storage.ts"));
    return save(workspace, project, draft);
  }
  const id = sessionId(env);
  const log = id ? await startSession(workspace, id, project, draft) : undefined;
  if (!log || draft.type !== "session") return saveRecord(workspace, project, draft, log?.path);
  if (!log.created) appendUpdate(vaultPath(vault, log.path), draft, env.now());
  return log.path;
}

/** Saves a record, and gives its project and its path from the memory folder. */
export async function saveDraft(
  workspace: Workspace,
  draft: Draft,
  { project: named, older }: SaveOptions = {},
): Promise<{ path: string; project: string }> {
  const { storage } = workspace.config.memory;
  const root = memoryFolder(workspace);
  const project = await chooseProject(workspace, named);
  const path = await writeNote(workspace, project, {
    ...draft,
    supersedes: older && stemOf(older),
  });
  if (older && older !== path) {
    updateText(
      vaultPath(root, older),
      (text = "") => withField(text, "superseded_by", stemOf(path)),
    );
    // With wiki storage, the project's index lists pages too.
    if (older.startsWith(`${PROJECTS}/`)) refreshIndex(workspace, older.split("/")[2]);
    else if (storage === "wiki") refreshIndex(workspace, project);
  }
  if (storage !== "local") refreshVaultIndex(workspace);
  return { path, project };
}
