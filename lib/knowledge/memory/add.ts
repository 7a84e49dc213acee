// `memory:add`.
import { Failure, Refusal, warnOnFailure } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { readText } from "../../base/read.ts";
import { maskSecrets } from "../../base/secrets.ts";
import { clip } from "../../base/text.ts";
import { fieldText } from "../../markdown/frontmatter.ts";
import { parseNote } from "../../markdown/sections.ts";
import { type Workspace, writableVault } from "../../workspace/workspace.ts";
import { type ContentRequest, liftFrontmatter, prepareContent } from "../records/content.ts";
import { findRecord } from "../records/find.ts";
import { memoryFolder, requireType, usesVault } from "../records/layout.ts";
import type { Draft } from "../records/record.ts";
import { markIndexDue } from "../search/cited_files.ts";
import type { Repeat } from "./repeats.ts";
import { saveDraft } from "./storage.ts";

/** No hook waits on this, and giving up would cost the note. */
const ADD_WAIT_SECONDS = 100;
/** The likeness from which an add names an earlier note. */
const NEAR = 0.6;

interface AddRequest extends ContentRequest {
  type?: string;
  asked?: string[];
  supersedes?: string;
}

/** Where a note went. `path` is absolute, and absent when storage is disabled. */
interface Added {
  storage: string;
  path?: string;
  project?: string;
  type: string;
  /** An earlier note that this one nearly repeats. Its path is absolute. */
  repeats?: Repeat;
}

async function prepareDraft(workspace: Workspace, request: AddRequest): Promise<Draft> {
  const type = requireType(request.type ?? "context");
  const given = await prepareContent(workspace, { ...request, alias: request.asked });
  if (!given.title) throw new Refusal("Cannot save a note without a title.");
  // An entry in a session's note has no frontmatter of its own, for fields or an anchor to join.
  if (type === "session") return { ...given, type };
  const draft = { ...liftFrontmatter(workspace.env, given), type };
  if (draft.fields?.anchor || !draft.body.includes("`")) return draft;
  const { anchorFor } = await import("../anchors/stamp.ts");
  const anchor = await anchorFor(workspace, draft.body, request.project);
  return { ...draft, fields: { anchor, ...draft.fields } };
}

/** The note that `--supersedes` names. It is checked before saving, so that a typo saves nothing. */
async function findOlder(workspace: Workspace, root: string, name: string): Promise<string> {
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
  const { env, config: { memory: { storage } } } = workspace;
  const draft = await prepareDraft(workspace, request);
  if (storage === "disabled") return { storage, type: draft.type };
  const root = memoryFolder(workspace);
  if (usesVault(workspace)) writableVault(workspace);
  else Deno.mkdirSync(root, { recursive: true });
  const { path, project, older } = await withLock(root, async () => {
    const { supersedes } = request;
    const older = supersedes === undefined
      ? undefined
      : await findOlder(workspace, root, supersedes);
    const project = request.project && maskSecrets(env, request.project);
    return { older, ...await saveDraft(workspace, draft, { project, older }) };
  }, ADD_WAIT_SECONDS);
  const added = { storage, path: `${root}/${path}`, project, type: draft.type };
  if (draft.type === "session") return added;
  const repeat = await warnOnFailure(
    env,
    "The note is saved, but not compared.",
    async () => {
      // Comparing also indexes the note. If the index is busy, the next lookup does.
      markIndexDue(workspace, root);
      const { findRepeat } = await import("./repeats.ts");
      return findRepeat(workspace, root, draft, { least: NEAR, besides: [path, older ?? path] });
    },
  );
  return { ...added, ...repeat && { repeats: { ...repeat, path: `${root}/${repeat.path}` } } };
}

export function addedText({ path, repeats }: Added): string {
  if (!path) return "Memory storage is disabled, so nothing was saved.";
  const notice = repeats && `It nearly repeats "${clip(repeats.title, 120)}": ${repeats.path}\n` +
      "To correct a note in place of repeating it, add with --supersedes NOTE.";
  return [`Saved ${path}`, notice].filter(Boolean).join("\n");
}
