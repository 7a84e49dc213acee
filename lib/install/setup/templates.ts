// Installs the agents, commands, skills and rules. One that the user edited is kept.
import { walkSync } from "@std/fs/walk";
import { join } from "@std/path/posix/join";
import { relative } from "@std/path/posix/relative";
import type { Environment } from "../../base/environment.ts";
import { formatJson } from "../../base/json.ts";
import { inheritedVariables, runProgram } from "../../base/programs.ts";
import {
  agentFiles,
  exactHash,
  FORMER_HASHES,
  isUnedited,
  WORDING,
  wordingHash,
} from "../../claude/agent_files.ts";
import { findWorkTree } from "../../git/work_tree.ts";
import { withoutMarks } from "../../markdown/layout.ts";
import { gatedAgent } from "../../workflow/runs/roles.ts";
import { INSTALL_FOLDER } from "../../workspace/data_folder.ts";
import type { Manifest } from "../../workspace/manifest.ts";
import { SOURCE } from "../../workspace/source.ts";
import { fillTemplate } from "../../workspace/template.ts";
import { RULES_FILE } from "../../workspace/workspace.ts";
import type { Edits } from "./edits.ts";
import { OLD_FILE } from "./old_block.ts";

/** Each template's path below a `.claude` folder. */
export function templateNames(): string[] {
  const folder = join(SOURCE, "templates/claude");
  return [...walkSync(folder, { includeDirs: false })].map(({ path }) => relative(folder, path))
    .sort();
}

/**
 * The stock text for each path. The rules stay in the workspace even when `folder` is the user's
 * own, where they would load in every project.
 */
function stockFiles(edits: Edits, folder: string): { path: string; text: string }[] {
  return [
    ...templateNames().map((name) => ({
      path: join(folder, name),
      text: fillTemplate(`claude/${name}`),
    })),
    { path: edits.path(RULES_FILE), text: fillTemplate("rules.md") },
  ];
}

/**
 * Lays Markdown out as `deno fmt` wants it in the workspace, which Prettier's defaults accept too.
 * Comments that keep formatters off would be sent to the agents with the text.
 */
async function formatMarkdown(text: string, cwd: string, env: Environment): Promise<string> {
  // Prettier wants a blank line below a list item of several paragraphs, and Deno keeps one.
  const input = text.replace(/^ +\S.*\n(?=\d+\. )/gm, "$&\n");
  // A folder of repos is under no repo's formatter.
  if (!findWorkTree(cwd)) return input;
  const options = { cwd, input, variables: inheritedVariables(env) };
  const { code, stdout } = await runProgram(Deno.execPath(), ["fmt", "--ext=md", "-"], options);
  // It fails on a broken config of the user's, which then has no layout to ask for.
  return code ? input : stdout;
}

/**
 * Upgrades the edited templates of an install that kept formatters off them with comments. Those
 * comments go, and a reviewer keeps the hash under which its open plans know it.
 */
export async function removeFormatterMarks(
  edits: Edits,
  { version, templates }: Manifest,
  env: Environment,
): Promise<void> {
  if (!version || Object.values(templates).some((hash) => hash.startsWith(WORDING))) return;
  const former: Record<string, string> = {};
  const reviewers = agentFiles(edits.root, env, (name) => gatedAgent(name)?.role === "reviewer");
  for (const { path, text } of reviewers) {
    if (await isUnedited(text, templates[edits.key(path)])) continue;
    former[await wordingHash(withoutMarks(text))] = await exactHash(text);
  }
  if (Object.keys(former).length) {
    edits.set(edits.path(`${INSTALL_FOLDER}/${FORMER_HASHES}`), formatJson(former));
  }
  for (const path of Object.keys(templates).map((key) => edits.path(key))) {
    const text = edits.read(path);
    if (text) edits.set(path, withoutMarks(text));
  }
}

/** Writes the templates below `folder`, and the rules. Gives their hashes. */
export async function placeTemplates(
  edits: Edits,
  folder: string,
  previous: Manifest | undefined,
  env: Environment,
): Promise<Manifest["templates"]> {
  const hashes = await stockHashes(edits, folder);
  for (const { path, text } of stockFiles(edits, folder)) {
    const key = edits.key(path);
    const present = edits.read(path);
    const recorded = previous?.templates[key];
    const isCurrent = present !== undefined && await isUnedited(present, hashes[key]);
    // The layout that a formatter gave a current template stays.
    if (isCurrent && withoutMarks(present) === present) continue;
    if (present === undefined || isCurrent || await isUnedited(present, recorded)) {
      edits.set(path, await formatMarkdown(text, edits.root, env));
    } else {
      hashes[key] = recorded ?? hashes[key];
      edits.notes.push(
        `Kept your version of ${key}, and the gates will use it. Delete it and run init again for the stock one.`,
      );
    }
  }
  return hashes;
}

/** Removes the templates, each given with its recorded hash, that the user has not edited. */
export async function removeTemplates(edits: Edits, recorded: [string, string][]): Promise<void> {
  for (const [key, hash] of recorded) {
    const text = key === OLD_FILE ? undefined : edits.read(edits.path(key));
    if (text === undefined) continue;
    if (await isUnedited(text, hash)) edits.set(edits.path(key), null);
    else edits.notes.push(`Kept your version of ${key}.`);
  }
}

/** The hashes that a manifest records for the stock templates below `folder`. */
export async function stockHashes(edits: Edits, folder: string): Promise<Manifest["templates"]> {
  const hashes: Manifest["templates"] = {};
  for (const { path, text } of stockFiles(edits, folder)) {
    hashes[edits.key(path)] = await wordingHash(text);
  }
  return hashes;
}
