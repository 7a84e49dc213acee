// Installs the agents, commands, skills and the CLAUDE.md block. One that the user edited is kept.
import { walkSync } from "@std/fs/walk";
import { join } from "@std/path/posix/join";
import { relative } from "@std/path/posix/relative";
import { digest } from "../base/digest.ts";
import { splitLines } from "../base/text.ts";
import { keptAsIs } from "../markdown/layout.ts";
import type { Manifest } from "../workspace/manifest.ts";
import { SOURCE } from "../workspace/source.ts";
import { fillTemplate } from "../workspace/template.ts";
import { MARKDOWN_MARKS, splitAtBlock, withBlock, withoutBlock } from "./block.ts";
import { Edits } from "./edits.ts";

const MEMORY_FILE = "CLAUDE.md";

function hashOf(text: string): Promise<string> {
  return digest(splitLines(text.trim()).join("\n"));
}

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

/** Writes the templates below `folder` and the block in CLAUDE.md. Gives their hashes. */
export async function placeTemplates(
  edits: Edits,
  folder: string,
  previous: Manifest["templates"],
): Promise<Manifest["templates"]> {
  const hashes: Manifest["templates"] = {};
  const place = async (
    path: string,
    present: string | undefined,
    text: string,
    whole: string,
  ): Promise<void> => {
    const key = edits.key(path);
    const [found, wanted] = await Promise.all([hashOf(present ?? text), hashOf(text)]);
    const edited = found !== wanted && found !== previous[key];
    hashes[key] = edited ? previous[key] ?? wanted : wanted;
    if (edited) {
      edits.notes.push(
        `Kept your version of ${key}, and the gates will use it. Delete it and run init again for the stock one.`,
      );
    } else if (present === undefined || found !== wanted) edits.set(path, whole);
  };
  for (const name of templateNames()) {
    const text = stockText(`claude/${name}`);
    await place(join(folder, name), edits.read(join(folder, name)), text, text);
  }
  const path = edits.path(MEMORY_FILE);
  const [file, block] = [edits.read(path) ?? "", stockText("claude-md-block.md")];
  const present = splitAtBlock(file, MARKDOWN_MARKS, path)?.inside;
  await place(path, present, block, withBlock(file, MARKDOWN_MARKS, block, path));
  return hashes;
}

/** Removes the templates, each given with its recorded hash, that the user has not edited. */
export async function removeTemplates(edits: Edits, recorded: [string, string][]): Promise<void> {
  for (const [key, hash] of recorded) {
    const text = key === MEMORY_FILE ? undefined : edits.read(edits.path(key));
    if (text === undefined) continue;
    if (await hashOf(text) === hash) edits.set(edits.path(key), null);
    else edits.notes.push(`Kept your version of ${key}.`);
  }
}

/** The stock templates below `folder`, for an install whose manifest is lost. */
export async function stockTemplates(edits: Edits, folder: string): Promise<Manifest["templates"]> {
  const hashes: Manifest["templates"] = {};
  for (const name of templateNames()) {
    hashes[edits.key(join(folder, name))] = await hashOf(stockText(`claude/${name}`));
  }
  return hashes;
}

/** Removes the block from CLAUDE.md. One that the user edited stays. */
export async function removeMemoryBlock(
  edits: Edits,
  manifest: Manifest | undefined,
): Promise<void> {
  const path = edits.path(MEMORY_FILE);
  const text = edits.read(path) ?? "";
  const parts = splitAtBlock(text, MARKDOWN_MARKS, path);
  if (!parts) return;
  const stock = manifest?.templates[MEMORY_FILE] ??
    await hashOf(stockText("claude-md-block.md"));
  if (await hashOf(parts.inside) === stock) {
    edits.set(path, withoutBlock(text, MARKDOWN_MARKS, path, manifest?.originals[MEMORY_FILE]));
  } else {
    edits.notes.push(
      `Kept the vaultgate block in ${MEMORY_FILE}, which you edited. Delete it by hand.`,
    );
  }
}
