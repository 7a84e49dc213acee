// Finds a session's note, which may be in any project and from any day.
import { claudeHome, type Environment } from "../../base/environment.ts";
import { warnOnFailure } from "../../base/errors.ts";
import { ancestors } from "../../base/paths.ts";
import { listFolder, readText, statOf } from "../../base/read.ts";
import { timestamp } from "../../base/text.ts";
import { writeFile } from "../../base/write.ts";
import { sessionFolder } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { typeFolder } from "../records/layout.ts";
import { listProjects } from "../records/project.ts";
import type { Draft } from "../records/record.ts";

/** The newest transcript for the caller's folder, or the nearest folder above it that has any. */
function newestTranscript(env: Environment): string | undefined {
  for (const folder of ancestors(env.cwd)) {
    const transcripts = `${claudeHome(env)}/projects/${folder.replace(/[^A-Za-z0-9]/g, "-")}`;
    const newest = listFolder(transcripts).filter(({ name }) => name.endsWith(".jsonl"))
      .map(({ name }) => ({ name, changed: Number(statOf(`${transcripts}/${name}`)?.mtime) }))
      .sort((a, b) => b.changed - a.changed)[0];
    if (newest) return newest.name.slice(0, -".jsonl".length);
  }
}

/** The id of the session that is running, in a form that can be part of a file name. */
export function sessionId(env: Environment): string | undefined {
  const id = env.session ?? (env.inClient ? newestTranscript(env) : undefined);
  return id?.replace(/[^\w-]/g, "-").slice(0, 80);
}

/** The file that remembers where a session's note is. */
function pathFile(workspace: Workspace, id: string): string {
  return `${sessionFolder(workspace, id)}/note`;
}

/** The note's path from the vault, if it was written from this workspace. It costs one read. */
export function knownSessionNote(workspace: Workspace, id: string): string | undefined {
  const path = readText(pathFile(workspace, id));
  return path && statOf(`${workspace.vault}/${path}`) ? path : undefined;
}

/** The note can be found without this, so a failure is only a warning. */
export function rememberSessionNote(workspace: Workspace, id: string, path: string): void {
  warnOnFailure(workspace.env, "Cannot remember the session note.", () => {
    if (knownSessionNote(workspace, id) !== path) writeFile(pathFile(workspace, id), path);
  });
}

export function sessionStem({ env }: Workspace, id: string): string {
  return `${timestamp(env.now()).slice(0, 10)}_${id}`;
}

/** A title that tells this session from every other, even one on the same subject. */
export function sessionTitle({ env }: Workspace, id: string, subject?: string): string {
  if (!subject) return `Session ${id.slice(0, 8)}`;
  return `${subject}, ${timestamp(env.now()).slice(0, 16).replace("T", " ")} (${id.slice(0, 8)})`;
}

export function sessionDraft(workspace: Workspace, id: string, draft: Partial<Draft>): Draft {
  return { title: sessionTitle(workspace, id), body: "", ...draft, type: "session" };
}

/** The note's path from the vault, if the session has one. */
export function findSessionNote(workspace: Workspace, id: string): string | undefined {
  const known = knownSessionNote(workspace, id);
  if (known) return known;
  for (const project of listProjects(workspace.vault)) {
    const folder = typeFolder(project, "session");
    const found = listFolder(`${workspace.vault}/${folder}`)
      .find(({ name }) => name.slice("YYYY-MM-DD".length) === `_${id}.md`);
    if (found) return `${folder}/${found.name}`;
  }
}
