// Names and finds a session's note, which may be in any project and from any day.
import { claudeHome, type Environment } from "../../base/environment.ts";
import { ancestors } from "../../base/paths.ts";
import { listFolder, statOf } from "../../base/read.ts";
import { timestamp } from "../../base/text.ts";
import type { Workspace } from "../../workspace/workspace.ts";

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

export function sessionStem({ env }: Workspace, id: string): string {
  return `${timestamp(env.now()).slice(0, 10)}_${id}`;
}

/** A title that tells this session from every other, even one on the same subject. */
export function sessionTitle({ env }: Workspace, id: string, subject?: string): string {
  if (!subject) return `Session ${id.slice(0, 8)}`;
  return `${subject}, ${timestamp(env.now()).slice(0, 16).replace("T", " ")} (${id.slice(0, 8)})`;
}

/** The note with another subject, if `sessionTitle` gave it its title. */
export function withSubject(text: string, subject: string): string {
  return text.replace(/^# .*(?=, [\d-]{10} \d\d:\d\d \([\w-]{1,8}\)\r?$)/m, () => `# ${subject}`);
}
