// `memory:add`.
import { Failure, Refusal } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { readText } from "../../base/read.ts";
import { masked } from "../../base/secrets.ts";
import { fieldText } from "../../markdown/frontmatter.ts";
import { parseNote } from "../../markdown/sections.ts";
import { type Workspace, writableVault } from "../../workspace/workspace.ts";
import { cleanBody, cleanLine, cleanTags } from "../records/clean.ts";
import { findRecord } from "../records/find.ts";
import { memoryFolder, requireType, usesVault } from "../records/layout.ts";
import type { Draft } from "../records/record.ts";
import { storageOf } from "./storage_kinds.ts";

/** No hook waits on this, and giving up would cost the note. */
const ADD_WAIT_SECONDS = 100;

interface AddRequest {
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
interface Added {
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

/** The note that `--supersedes` names. It is checked before saving, so that a typo saves nothing. */
async function olderNote(
  workspace: Workspace,
  root: string,
  name: string | undefined,
): Promise<string | undefined> {
  if (name === undefined) return;
  const cannot = (note: string, why: string): Failure =>
    new Failure(`Cannot supersede "${note}": ${why}. Nothing was saved.`);
  const path = await findRecord(workspace, name);
  if (!path) throw cannot(name, "no memory note has that name");
  if (root === workspace.vault && !/^(agent-notes|repos|contracts|memories)\//.test(path)) {
    throw cannot(path, "it is not one of vaultgate's notes");
  }
  if (fieldText(parseNote(readText(`${root}/${path}`) ?? ""), "other_projects")) {
    throw cannot(path, "several projects share that page. Add the correction under the same title");
  }
  return path;
}

export async function addMemory(workspace: Workspace, request: AddRequest): Promise<Added> {
  const draft = draftOf(workspace, request);
  const { storage } = workspace.config.memory;
  if (storage === "disabled") return { storage, type: draft.type };
  if (draft.type !== "session" && draft.body.includes("`")) {
    const { anchorFor } = await import("../anchors/stamp.ts");
    draft.anchor = await anchorFor(workspace, draft.body, request.project);
  }
  const root = memoryFolder(workspace);
  if (usesVault(workspace)) writableVault(workspace);
  else Deno.mkdirSync(root, { recursive: true });
  return await withLock(root, async () => {
    const older = await olderNote(workspace, root, request.supersedes);
    const named = request.project && masked(workspace.env, request.project);
    const { path, project } = await (await storageOf(workspace)).save(
      workspace,
      draft,
      named,
      older,
    );
    return { storage, path: `${root}/${path}`, project, type: draft.type };
  }, ADD_WAIT_SECONDS);
}
