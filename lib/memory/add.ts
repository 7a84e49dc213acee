// `memory:add`, for each kind of storage.
import { despite, Failure, Refusal } from "../vault/failure.ts";
import { fieldText } from "../vault/fields.ts";
import { load } from "../vault/lazy.ts";
import { withLock } from "../vault/lock.ts";
import { vaultPath } from "../vault/paths.ts";
import { listFolder, readText, statOf } from "../vault/read.ts";
import { masked } from "../vault/secrets.ts";
import { parseNote } from "../vault/sections.ts";
import { type Workspace, writableVault } from "../vault/workspace.ts";
import { createNote } from "../vault/write.ts";
import { cleanBody, cleanLine, cleanTags } from "./clean.ts";
import { findRecord } from "./find.ts";
import { folderName, memoryFolder, PROJECTS, requireType } from "./layout.ts";
import { claimProject, namedProject, projectOf } from "./project.ts";
import { rebuildIndex } from "./project_index.ts";
import { type Draft, freeStem, recordText, stemOf, updateOf } from "./record.ts";
import { ensureSessionNote, linkingNote } from "./session_log.ts";
import { sessionId, sessionStem } from "./session_note.ts";
import { refreshVaultIndex } from "./vault_index.ts";
import { appendUpdate, markSuperseded, saveRecord } from "./writer.ts";

/** No hook waits on this, and giving up would cost the note. */
const ADD_WAIT_SECONDS = 100;

export interface AddRequest {
  title: string;
  body: string;
  type?: string;
  agent?: string;
  project?: string;
  description?: string;
  tags?: string[];
  supersedes?: string;
}

/** Where a note went. `path` is absolute, and absent when storage is disabled. */
export interface Added {
  storage: string;
  path?: string;
  project?: string;
  type: string;
}

function draftOf({ env }: Workspace, request: AddRequest): Draft {
  const type = requireType(request.type ?? "context");
  const title = cleanLine(env, request.title);
  if (!title) throw new Refusal("Cannot save a note without a title.");
  return {
    title,
    body: cleanBody(env, request.body),
    type,
    description: cleanLine(env, request.description),
    agent: cleanLine(env, request.agent),
    tags: cleanTags(env, request.tags),
  };
}

/** The note that `--supersedes` names. It is checked first, so that a typo saves nothing by halves. */
async function olderNote(
  workspace: Workspace,
  root: string,
  name: string | undefined,
): Promise<string | undefined> {
  if (name === undefined) return;
  const path = await findRecord(workspace, name);
  if (!path) {
    throw new Failure(
      `Cannot supersede "${name}": no memory note has that name. Nothing was saved.`,
    );
  }
  if (root === workspace.vault && !/^(agent-notes|repos|contracts|memories)\//.test(path)) {
    throw new Failure(
      `Cannot supersede "${path}": it is not one of vaultgate's notes. Nothing was saved.`,
    );
  }
  const others = fieldText(parseNote(readText(`${root}/${path}`) ?? ""), "other_projects");
  if (others) {
    throw new Failure(
      `Cannot supersede "${path}": several projects share that page. Add the correction under the same title. Nothing was saved.`,
    );
  }
  return path;
}

async function addToVault(
  workspace: Workspace,
  draft: Draft,
  request: AddRequest,
  older?: string,
): Promise<Added> {
  const { vault, env } = workspace;
  const project = request.project
    ? namedProject(vault, masked(env, request.project))
    : await claimProject(workspace);
  const session = sessionId(env);
  const { storage } = workspace.config.memory;
  let path: string;
  if (storage === "wiki") {
    const { saveWikiRecord } = await load<typeof import("../wiki/records.ts")>("wiki/records");
    path = saveWikiRecord(workspace, project, draft, session);
  } else if (draft.type === "session" && session) {
    const note = await ensureSessionNote(workspace, session, () => project, draft);
    path = note.path;
    if (!note.created) appendUpdate(workspace, path, updateOf(draft));
  } else {
    const log = await linkingNote(workspace, session, project);
    path = saveRecord(workspace, project, draft, log, { supersedes: older && stemOf(older) });
  }
  if (older && older !== path) {
    markSuperseded(vault, older, path);
    const listed = older.startsWith(`${PROJECTS}/`)
      ? older.split("/")[2]
      : storage === "wiki" && project;
    if (listed) despite(env, "Cannot update the index.", () => rebuildIndex(workspace, listed));
  }
  refreshVaultIndex(workspace);
  return { storage, path: `${vault}/${path}`, project, type: draft.type };
}

/** Plain files, a folder for each agent, with no links and no indexes. */
async function addLocally(
  workspace: Workspace,
  root: string,
  draft: Draft,
  request: AddRequest,
  older?: string,
): Promise<Added> {
  const { env } = workspace;
  const folder = folderName(draft.agent ?? "shared");
  const project = request.project ? masked(env, request.project) : await projectOf(workspace);
  const session = draft.type === "session" ? sessionId(env) : undefined;
  const log = session &&
    listFolder(`${root}/${folder}`).find(({ name }) => name.endsWith(`_${session}.md`))?.name;
  const stem = session
    ? sessionStem(workspace, session)
    : freeStem(draft.title, env.now(), (stem) =>
      statOf(`${root}/${folder}/${stem}.md`) !== undefined);
  const path = `${folder}/${log || `${stem}.md`}`;
  if (log) appendUpdate({ ...workspace, vault: root }, path, updateOf(draft));
  else {
    const text = recordText(draft, env.now(), { project, supersedes: older && stemOf(older) });
    createNote(vaultPath(root, path), text.replace(/\n## Related\n$/, ""));
  }
  if (older) markSuperseded(root, older, path);
  return { storage: "local", path: `${root}/${path}`, project, type: draft.type };
}

export async function addMemory(workspace: Workspace, request: AddRequest): Promise<Added> {
  const draft = draftOf(workspace, request);
  const { storage } = workspace.config.memory;
  if (storage === "disabled") return { storage, type: draft.type };
  if (draft.type !== "session" && draft.body.includes("`")) {
    const { anchorFor } = await load<typeof import("../anchors/stamp.ts")>("anchors/stamp");
    draft.anchor = await anchorFor(workspace, draft.body, request.project);
  }
  const root = memoryFolder(workspace);
  if (storage === "local") Deno.mkdirSync(root, { recursive: true });
  else writableVault(workspace);
  return await withLock(root, async () => {
    const older = await olderNote(workspace, root, request.supersedes);
    return storage === "local"
      ? addLocally(workspace, root, draft, request, older)
      : addToVault(workspace, draft, request, older);
  }, ADD_WAIT_SECONDS);
}
