// The files that define an agent, and whether one is still as `init` installed it.
import { extract } from "@std/front-matter/unstable-yaml";
import { digest } from "../base/digest.ts";
import { claudeHome, type Environment } from "../base/environment.ts";
import { explain } from "../base/errors.ts";
import { asObject, type JsonObject } from "../base/json.ts";
import { ancestors, isWithin, realTarget } from "../base/paths.ts";
import { entryNames, isFolder, NOTE_LIMIT, readStart } from "../base/read.ts";
import { splitLines } from "../base/text.ts";
import { fieldValues } from "../markdown/frontmatter.ts";
import { parseNote, textOf } from "../markdown/sections.ts";
import { wording } from "../markdown/wording.ts";

/** Opens each `wordingHash`. A hash without it in a manifest is an `exactHash`. */
export const WORDING = "words:";
/**
 * Maps the `wordingHash` of a customised reviewer to the `exactHash` that it had before an upgrade,
 * which is the one that its plans recorded. It is in the install's folder.
 */
export const FORMER_HASHES = "former_hashes.json";

interface AgentFile {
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

/** A file's frontmatter as strict YAML, or the reason why the client cannot read it. */
export function parseFields(text: string): JsonObject | string {
  if (!text.startsWith("---")) return 'its first line must be "---".';
  try {
    return asObject(extract(text).attrs);
  } catch (error) {
    // The YAML parsers throw errors of several classes, and each means the same.
    return explain(error).split("\n")[0];
  }
}

/** A hash of a file's fields and words, which no formatter changes. */
export async function wordingHash(text: string): Promise<string> {
  const { frontmatter, sections } = parseNote(text);
  const yaml = textOf(frontmatter);
  const fields = parseFields(`---\n${yaml}\n---`);
  const words = sections.flatMap(({ heading, lines }) => [heading, ...wording(lines)]).join(" ");
  return WORDING +
    await digest(JSON.stringify([typeof fields === "string" ? yaml : fields, words]));
}

/** The hash that earlier releases recorded. Only line endings and outer space make no difference. */
export function exactHash(text: string): Promise<string> {
  return digest(splitLines(text.trim()).join("\n"));
}

/** Whether a template is still the one whose hash the manifest recorded. */
export async function isUnedited(text: string, recorded: string | undefined): Promise<boolean> {
  return recorded === await (recorded?.startsWith(WORDING) ? wordingHash(text) : exactHash(text));
}
