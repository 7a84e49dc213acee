// Installs the agents, commands, skills and rules. One that the user edited is kept.
import { join } from "@std/path/posix/join";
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
import { SOURCE } from "../../workspace/source.ts";
import { fillTemplate } from "../../workspace/template.ts";
import { RULES_FILE } from "../../workspace/workspace.ts";
import { OLD_FILE, removeOldBlock } from "./blocks.ts";
import { filesBelow } from "./copy.ts";
import type { Edits } from "./edits.ts";

/** The hash of each template, by its name in the manifest. */
type Hashes = Record<string, string>;

/** Each template's path below a `.claude` folder. */
export function templateNames(): string[] {
  return filesBelow(`${SOURCE}/templates/claude`);
}

/**
 * The stock text for each name in the manifest. The rules stay in the workspace even when `folder`
 * is the user's own, where they would load in every project.
 */
function stockTexts(edits: Edits, folder: string): Map<string, string> {
  const texts = new Map<string, string>();
  for (const name of templateNames()) {
    texts.set(edits.key(join(folder, name)), fillTemplate(`claude/${name}`));
  }
  return texts.set(RULES_FILE, fillTemplate("rules.md"));
}

/** The templates that the workspace already has, as when a team commits them. */
export function listPresentTemplates(edits: Edits): string[] {
  const keys = [...stockTexts(edits, `${edits.root}/.claude`).keys()];
  return keys.filter((key) => edits.read(edits.path(key)) !== undefined);
}

export async function stockHashes(edits: Edits, folder: string): Promise<Hashes> {
  const hashes: Hashes = {};
  for (const [key, text] of stockTexts(edits, folder)) hashes[key] = await wordingHash(text);
  return hashes;
}

/**
 * Lays Markdown out as `deno fmt` wants it in the workspace, which Prettier's defaults accept too.
 * Comments that keep formatters off would be sent to the agents with the text.
 */
async function formatMarkdown({ root, env }: Edits, text: string): Promise<string> {
  // Prettier wants a blank line below a list item of several paragraphs, and Deno keeps one.
  const input = text.replace(/^ +\S.*\n(?=\d+\. )/gm, "$&\n");
  // A folder of repos is under no repo's formatter.
  if (!findWorkTree(root)) return input;
  const options = { cwd: root, input, variables: inheritedVariables(env) };
  const { code, stdout } = await runProgram(Deno.execPath(), ["fmt", "--ext=md", "-"], options);
  // It fails on a broken config of the user's, which then has no layout to ask for.
  return code ? input : stdout;
}

/**
 * Upgrades the edited templates of an install that kept formatters off them with comments. Those
 * comments go, and a reviewer keeps the hash under which its open plans know it.
 */
async function removeFormatterMarks(edits: Edits, recorded: Hashes): Promise<void> {
  if (Object.values(recorded).some((hash) => hash.startsWith(WORDING))) return;
  const former: Hashes = {};
  const isReviewer = (name: string): boolean => gatedAgent(name)?.role === "reviewer";
  for (const { path, text } of agentFiles(edits.root, edits.env, isReviewer)) {
    if (await isUnedited(text, recorded[edits.key(path)])) continue;
    former[await wordingHash(withoutMarks(text))] = await exactHash(text);
  }
  if (Object.keys(former).length) {
    edits.set(edits.path(`${INSTALL_FOLDER}/${FORMER_HASHES}`), formatJson(former));
  }
  for (const path of Object.keys(recorded).map((key) => edits.path(key))) {
    const text = edits.read(path);
    if (text) edits.set(path, withoutMarks(text));
  }
}

/** Writes the rules and the templates below `folder`, in place of the last install's. */
export async function placeTemplates(edits: Edits, folder: string): Promise<Hashes> {
  await removeOldBlock(edits, "upgrade");
  const recorded = edits.previous?.templates ?? {};
  const hashes = await stockHashes(edits, folder);
  for (const [key, text] of stockTexts(edits, folder)) {
    const present = edits.read(edits.path(key));
    const isCurrent = present !== undefined && await isUnedited(present, hashes[key]);
    // The layout that a formatter gave a current template stays.
    if (isCurrent && withoutMarks(present) === present) continue;
    if (present === undefined || isCurrent || await isUnedited(present, recorded[key])) {
      edits.set(edits.path(key), await formatMarkdown(edits, text));
    } else {
      hashes[key] = recorded[key] ?? hashes[key];
      const advice = "Delete it and run init again for the stock one.";
      edits.note(`Kept your version of ${key}, and the gates will use it. ${advice}`);
    }
  }
  await removeTemplates(edits, Object.entries(recorded).filter(([key]) => !(key in hashes)));
  if (edits.previous?.version) await removeFormatterMarks(edits, recorded);
  return hashes;
}

/** Removes the templates, each given with its recorded hash, that the user has not edited. */
export async function removeTemplates(edits: Edits, recorded: [string, string][]): Promise<void> {
  for (const [key, hash] of recorded) {
    const text = key === OLD_FILE ? undefined : edits.read(edits.path(key));
    if (text === undefined) continue;
    if (await isUnedited(text, hash)) edits.set(edits.path(key), null);
    else edits.note(`Kept your version of ${key}.`);
  }
}
