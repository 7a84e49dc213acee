// The files that define an agent.
import { claudeHome, type Environment } from "../base/environment.ts";
import { ancestors, isWithin, realTarget } from "../base/paths.ts";
import { entryNames, isFolder, NOTE_LIMIT, readStart } from "../base/read.ts";
import { fieldValues } from "../markdown/frontmatter.ts";
import { parseNote } from "../markdown/sections.ts";

export interface AgentFile {
  path: string;
  text: string;
}

/** The Markdown files below a folder, through symlinks. */
function filesBelow(folder: string, seen = new Set<string>()): AgentFile[] {
  const real = realTarget(folder);
  if (seen.has(real)) return [];
  seen.add(real);
  return entryNames(folder).map((name) => `${folder}/${name}`).flatMap((path) => {
    if (isFolder(path)) return filesBelow(path, seen);
    return /\.md$/i.test(path) ? [{ path, text: readStart(path, NOTE_LIMIT) ?? "" }] : [];
  });
}

/**
 * The files that the client may take an agent from. It goes by a file's `name:`, in subfolders too.
 * The folder where it started, such as a worktree, comes before those above it and the user's own.
 */
export function agentFiles(
  root: string,
  env: Environment,
  isNamed: (name: string) => boolean,
): AgentFile[] {
  const start = realTarget(env.get("CLAUDE_PROJECT_DIR") ?? root);
  const between = [...ancestors(start)].filter((folder) => isWithin(root, folder));
  const projects = [...new Set([start, ...between, root])].map((folder) => `${folder}/.claude`);
  for (const folder of [...projects, claudeHome(env)]) {
    const found = filesBelow(`${folder}/agents`)
      .filter(({ text }) => fieldValues(parseNote(text), "name").some(isNamed));
    if (found.length) return found;
  }
  return [];
}
