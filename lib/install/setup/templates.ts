// Installs the agents, commands, skills and rules. One that the user edited is kept.
import { walkSync } from "@std/fs/walk";
import { join } from "@std/path/posix/join";
import { relative } from "@std/path/posix/relative";
import { keptAsIs } from "../../markdown/layout.ts";
import type { Manifest } from "../../workspace/manifest.ts";
import { SOURCE } from "../../workspace/source.ts";
import { fillTemplate } from "../../workspace/template.ts";
import { RULES_FILE } from "../../workspace/workspace.ts";
import { Edits } from "./edits.ts";
import { textHash } from "./hashes.ts";
import { OLD_FILE, oldBlock } from "./old_block.ts";

/** A template as it is installed. A formatter that rewrote it would make it the user's own. */
function stockText(name: string): string {
  return fillTemplate(name).replace(
    /^(---\n[^]*?\n---\n\n)?([^]*)/,
    (_, head = "", body) => head + keptAsIs(body),
  );
}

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
function stockFiles(edits: Edits, folder: string): [string, string][] {
  return [
    ...templateNames().map((
      name,
    ): [string, string] => [join(folder, name), stockText(`claude/${name}`)]),
    [edits.path(RULES_FILE), stockText("rules.md")],
  ];
}

/** Takes the rules out of CLAUDE.md. What the user made of them carries over. */
async function moveOldBlock(edits: Edits, previous: Manifest | undefined): Promise<void> {
  const block = await oldBlock(edits, previous);
  if (!block) return;
  const rules = edits.path(RULES_FILE);
  if (block.edited && edits.read(rules) !== undefined) {
    edits.notes.push(
      `Kept the vaultgate block in ${OLD_FILE}, which you edited. Move what you need to ${RULES_FILE}, and delete it.`,
    );
    return;
  }
  if (block.edited) edits.set(rules, `${block.text}\n`);
  block.remove();
}

/** Writes the templates below `folder`, and the rules. Gives their hashes. */
export async function placeTemplates(
  edits: Edits,
  folder: string,
  previous: Manifest | undefined,
): Promise<Manifest["templates"]> {
  await moveOldBlock(edits, previous);
  const hashes: Manifest["templates"] = {};
  for (const [path, text] of stockFiles(edits, folder)) {
    const [key, present] = [edits.key(path), edits.read(path)];
    const recorded = previous?.templates[key];
    const [found, wanted] = await Promise.all([textHash(present ?? text), textHash(text)]);
    const edited = found !== wanted && found !== recorded;
    hashes[key] = edited ? recorded ?? wanted : wanted;
    if (edited) {
      edits.notes.push(
        `Kept your version of ${key}, and the gates will use it. Delete it and run init again for the stock one.`,
      );
    } else if (present === undefined || found !== wanted) edits.set(path, text);
  }
  return hashes;
}

/** Removes the templates, each given with its recorded hash, that the user has not edited. */
export async function removeTemplates(edits: Edits, recorded: [string, string][]): Promise<void> {
  for (const [key, hash] of recorded) {
    const text = key === OLD_FILE ? undefined : edits.read(edits.path(key));
    if (text === undefined) continue;
    if (await textHash(text) === hash) edits.set(edits.path(key), null);
    else edits.notes.push(`Kept your version of ${key}.`);
  }
}

/** The stock templates below `folder`, for an install whose manifest is lost. */
export async function stockTemplates(edits: Edits, folder: string): Promise<Manifest["templates"]> {
  const hashes: Manifest["templates"] = {};
  for (const [path, text] of stockFiles(edits, folder)) {
    hashes[edits.key(path)] = await textHash(text);
  }
  return hashes;
}
